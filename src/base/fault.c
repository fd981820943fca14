#include "base/fault.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/strlist.h"
#include "base/text.h"

enum {
	RULES_MAX = 16,
	HOLD_POLL_US = 2000
};

static int act(const char *action)
{
	if (strcmp(action, "kill") == 0)
		raise(SIGKILL);
	if (text_starts_with(action, "hold:")) {
		const char *file = action + strlen("hold:");

		close(open(file, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
		while (access(file, F_OK) == 0)
			usleep(HOLD_POLL_US);
	}
	for (int code = 1; code <= EHWPOISON; code++) {
		const char *name = strerrorname_np(code);

		if (name && strcmp(name, action) == 0)
			return code;
	}
	return 0;
}

int fault_point(const char *point)
{
	static long passes[RULES_MAX];
	static char *counted_for;
	const char *setting = getenv("PADDOCK_FAULT");

	if (!setting)
		return 0;
	if (!counted_for || strcmp(counted_for, setting) != 0) {
		xstrset(&counted_for, setting);
		memset(passes, 0, sizeof(passes));
	}

	AUTO_STRLIST struct strlist rules = { 0 };

	strlist_split(&rules, setting, ',');
	for (size_t i = 0; i < rules.count && i < RULES_MAX; i++) {
		const char *rule = rules.items[i];
		const char *action = strchr(rule, '=');
		const size_t len = strcspn(rule, "*@=");
		const char *rest = rule + len + (rule[len] == '*');

		if (!action || strncmp(rule, point, len) != 0 || (rule[len] != '*' && point[len]))
			continue;
		if (*rest != '@' || ++passes[i] == strtol(rest + 1, NULL, 10))
			return act(action + 1);
	}
	return 0;
}

int fault_check(const char *point, struct error *err)
{
	const int code = fault_point(point);

	return code ? error_code(err, code, "injected fault at %s", point) : 0;
}
