/* Takes a checkpoint of the agent whose id is given, and prints how many files it has changed. */
#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "core/home.h"
#include "core/workspace/workspace.h"

int main(int argc, char **argv)
{
	AUTO_HOME struct home home = { 0 };
	struct workspace_summary summary;
	struct error err;

	if (argc != 2) {
		fputs("usage: checkpoint AGENT-ID\n", stderr);
		return 2;
	}
	if (home_open(&home, &err) < 0 ||
	    workspace_checkpoint(&summary, &home, strtoll(argv[1], NULL, 10), "bench", &err) < 0) {
		fprintf(stderr, "%s\n", err.message);
		return 1;
	}
	printf("%" PRId64 "\n", summary.is_new ? summary.changes.files : 0);
	return 0;
}
