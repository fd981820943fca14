#include "store/agent_info.h"

#include <string.h>

#include "base/fields.h"

const char *const agent_state_names[] = {
	"queued", "starting", "working",     "waiting", "idle", "done",
	"failed", "stopped",  "interrupted", "crashed", NULL,
};

const char *const check_result_names[] = { "none", "running", "passed", "failed", NULL };

struct member {
	const char *key;
	size_t offset;
};

#define MEMBER(name)                                     \
	{                                                \
#name, offsetof(struct agent_info, name) \
	}
#define AT(type, info, member) (*(type *)((char *)(info) + (member).offset))

static const struct member strings[] = {
	MEMBER(name),   MEMBER(profile),      MEMBER(command), MEMBER(boundary), MEMBER(needs),
	MEMBER(reason), MEMBER(conversation), MEMBER(rule),    MEMBER(question), MEMBER(warning),
};

static const struct member numbers[] = {
	MEMBER(id),
	MEMBER(plan_id),
	MEMBER(run_id),
	MEMBER(session_id),
	MEMBER(started_ms),
	MEMBER(ended_ms),
	MEMBER(exit_code),
	MEMBER(signal),
	MEMBER(files),
	MEMBER(added),
	MEMBER(removed),
	MEMBER(tokens),
	MEMBER(cost_micro_usd),
	MEMBER(pid),
	MEMBER(worker_pid),
};

static const struct member flags[] = {
	MEMBER(open_network),
	MEMBER(unapplied),
	MEMBER(stale),
	MEMBER(unseen),
};

static int find_name(const char *const *names, const char *name)
{
	for (int i = 0; name && names[i]; i++) {
		if (strcmp(names[i], name) == 0)
			return i;
	}
	return -1;
}

bool agent_state_parse(enum agent_state *out, const char *name)
{
	const int index = find_name(agent_state_names, name);

	if (index >= 0)
		*out = (enum agent_state)index;
	return index >= 0;
}

enum check_result check_result_parse(const char *name)
{
	const int index = find_name(check_result_names, name);

	return index < 0 ? CHECK_NONE : (enum check_result)index;
}

bool agent_state_is_end(enum agent_state state)
{
	return state >= AGENT_DONE;
}

bool agent_state_is_live(enum agent_state state)
{
	return state >= AGENT_WORKING && state <= AGENT_IDLE;
}

void agent_info_encode(struct fields *out, const struct agent_info *info)
{
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		fields_add_int(out, numbers[i].key, AT(const int64_t, info, numbers[i]));
	for (size_t i = 0; i < COUNT_OF(flags); i++)
		fields_add_int(out, flags[i].key, AT(const bool, info, flags[i]));
	fields_add(out, "state", agent_state_names[info->state]);
	fields_add(out, "check", check_result_names[info->check]);
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		fields_add(out, strings[i].key, AT(char *const, info, strings[i]));
}

void agent_info_decode(struct agent_info *info, const struct fields *fields)
{
	agent_info_free(info);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		AT(int64_t, info, numbers[i]) = fields_get_int(fields, numbers[i].key, 0);
	for (size_t i = 0; i < COUNT_OF(flags); i++)
		AT(bool, info, flags[i]) = fields_get_int(fields, flags[i].key, 0);
	agent_state_parse(&info->state, fields_get(fields, "state", NULL));
	info->check = check_result_parse(fields_get(fields, "check", NULL));
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		AT(char *, info, strings[i]) = xstrdup(fields_get(fields, strings[i].key, NULL));
	if (!info->name)
		info->name = xstrdup("");
	if (!info->command)
		info->command = xstrdup("");
	if (!info->boundary)
		info->boundary = xstrdup("");
}

void agent_info_copy(struct agent_info *to, const struct agent_info *from)
{
	agent_info_free(to);
	*to = *from;
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		AT(char *, to, strings[i]) = xstrdup(AT(char *const, from, strings[i]));
}

void agent_info_free(struct agent_info *info)
{
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		free(AT(char *, info, strings[i]));
	*info = (struct agent_info){ 0 };
}

struct agent_info *agent_list_add(struct agent_list *list)
{
	list->items = xgrow(list->items, list->count, sizeof(*list->items));
	return &list->items[list->count++];
}

struct agent_info *agent_list_find(const struct agent_list *list, int64_t id)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->items[i].id == id)
			return &list->items[i];
	}
	return NULL;
}

void agent_list_remove(struct agent_list *list, int64_t id)
{
	struct agent_info *info = agent_list_find(list, id);

	if (!info)
		return;
	agent_info_free(info);
	list->count--;
	memmove(info, info + 1, (size_t)(list->items + list->count - info) * sizeof(*info));
}

void agent_list_free(struct agent_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		agent_info_free(&list->items[i]);
	free(list->items);
	*list = (struct agent_list){ 0 };
}
