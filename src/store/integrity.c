#include "store/integrity.h"

#include <errno.h>

#include "base/error.h"
#include "store/db.h"

int integrity_check(const char *path, struct error *err)
{
	struct db *db;
	int64_t faults = 0;

	if (db_open(&db, path, DB_READ, err) < 0)
		return -1;

	const int status = db_get_int(
		&faults, db, "SELECT count(*) FROM pragma_quick_check WHERE quick_check <> 'ok'",
		NULL, err);

	db_close(db);
	return faults > 0 ? error_code(err, EUCLEAN, "cannot trust %s", path) : status;
}
