#include <inttypes.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/print.h"
#include "cli/review_commands.h"
#include "core/client/client.h"
#include "core/config/config.h"
#include "core/replay/retention.h"
#include "core/review/archive.h"
#include "core/review/journal.h"
#include "core/workspace/workspace.h"
#include "store/catalog.h"

static void print_count(int64_t count, const char *what, const char *which)
{
	if (count)
		print_line("%" PRId64 " %s%s %s", count, what, text_plural(count), which);
}

static int prune_recordings(struct retention_result *out, struct client *client, bool dry_run,
                            struct error *err)
{
	AUTO_CONFIG struct config config = { 0 };
	AUTO_AGENT_LIST struct agent_list runs = { 0 };
	struct db *db;

	if (config_load(&config, client_home(client), err) < 0 ||
	    client_list(client, CLIENT_ONCE, err) < 0 || client_db(&db, client, err) < 0 ||
	    catalog_list_runs(&runs, db, 0, 0, err) < 0)
		return -1;

	AUTO_FREE struct retention_run *listed = xcalloc(runs.count, sizeof(*listed));
	const struct config_recordings *limits = &config.recordings;

	for (size_t i = 0; i < runs.count; i++) {
		const struct agent_info *agent =
			agent_list_find(client_agents(client), runs.items[i].id);

		listed[i] = (struct retention_run){
			.run_id = runs.items[i].run_id,
			.agent_id = runs.items[i].id,
			.spared = agent && (agent->unapplied || agent->stale ||
			                    !agent_state_is_end(agent->state)),
		};
	}

	const struct retention_request request = {
		.limits = { limits->max_age_ms, limits->max_bytes, limits->max_agent_bytes },
		.runs = listed,
		.run_count = runs.count,
		.wall_ms = clock_wall_ms(),
		.dry_run = dry_run,
	};

	return retention_prune(out, client_home(client), &request, err);
}

static int run_gc(const struct args *args, struct error *err)
{
	AUTO_CLIENT struct client *client = NULL;
	AUTO_FD int lock_fd = -1;
	const bool dry_run = args_has(args, "dry-run");
	struct workspace_garbage workspaces;
	struct archive_garbage undo;
	struct retention_result recordings;

	if (client_open(&client, &print_progress, err) < 0)
		return -1;

	const struct home *home = client_home(client);

	progress_step(&print_progress, "looking for what is no longer needed");
	if (journal_lock(&lock_fd, home, &print_progress, err) < 0 ||
	    workspace_gc(&workspaces, home, dry_run, err) < 0 ||
	    archive_prune(&undo, home, dry_run, err) < 0 ||
	    prune_recordings(&recordings, client, dry_run, err) < 0)
		return -1;
	print_count(workspaces.layers, "overlay base", "that no agent uses");
	print_count(workspaces.objects, "object", "of thinned checkpoints and discarded agents");
	print_count(undo.records, "undo record", "past the limits");
	print_count((int64_t)recordings.removed, "recording", "past the limits");
	if (workspaces.busy)
		print_note("passed over %" PRId64 " store%s in use; try again in a moment",
		           workspaces.busy, text_plural(workspaces.busy));
	print_line("%s %s", dry_run ? "would free" : "freed",
	           units_size(workspaces.bytes + undo.bytes + recordings.freed_bytes).text);
	return 0;
}

const struct command gc_command = {
	.name = "gc",
	.summary = "reclaim space, never that of unapplied work",
	.options =
		(const struct option_spec[]){
			{ "dry-run", NULL, "only say what would go" },
			{ 0 },
		},
	.run = run_gc,
};
