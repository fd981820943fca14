#include "core/review/ledger.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "base/path.h"
#include "core/review/archive.h"
#include "core/review/graft.h"
#include "core/review/merge.h"

#define NOTE_APPLIED "applied"
#define NOTE_BRANCHED "branched"

/* Stored as "WORKSPACE BASE BEFORE AFTER". */
struct move {
	struct workspace *workspace;
	git_oid base;
	git_oid before;
	git_oid after;
};

static void note_move(struct fields *notes, const char *key, const struct workspace_set *set,
                      const struct move *move)
{
	const git_oid *const ids[] = { &move->workspace->trees.base, &move->before, &move->after };
	AUTO_BUFFER struct buffer text = { 0 };
	char hex[GIT_OID_HEXSZ + 1];

	buffer_printf(&text, "%td", move->workspace - set->workspaces);
	for (size_t i = 0; i < COUNT_OF(ids); i++)
		buffer_printf(&text, " %s", git_oid_tostr(hex, sizeof(hex), ids[i]));
	fields_add(notes, key, text.data);
}

static bool parse_move(struct move *out, const struct workspace_set *set, const struct field *note,
                       const char *key)
{
	AUTO_STRLIST struct strlist words = { 0 };

	strlist_split(&words, note->value, ' ');
	if (strcmp(note->key, key) != 0 || words.count != 4)
		return false;

	const size_t index = strtoul(words.items[0], NULL, 10);

	out->workspace = index < set->count ? &set->workspaces[index] : NULL;
	return out->workspace && git_oid_fromstr(&out->base, words.items[1]) == 0 &&
	       git_oid_fromstr(&out->before, words.items[2]) == 0 &&
	       git_oid_fromstr(&out->after, words.items[3]) == 0;
}

void ledger_note_applied(struct fields *notes, const struct workspace_set *set, size_t workspace,
                         const git_oid *tree)
{
	struct workspace *own = &set->workspaces[workspace];

	note_move(notes, NOTE_APPLIED, set,
	          &(struct move){ own, .before = own->trees.applied, .after = *tree });
}

void ledger_note_branched(struct fields *notes, const struct workspace_set *set, size_t workspace,
                          const git_oid *tree)
{
	struct workspace *own = &set->workspaces[workspace];

	note_move(notes, NOTE_BRANCHED, set,
	          &(struct move){ own, .before = own->branched, .after = *tree });
}

/* Whether the store still has all of TREE, given that it has all of KNOWN. */
static bool is_whole(git_repository *repo, const git_oid *tree, const git_oid *known)
{
	AUTO_TREE_CHANGES struct tree_changes changes = { 0 };
	struct error ignored;
	size_t size;

	if (tree_compare(&changes, repo, known, tree, &ignored) < 0)
		return false;
	for (size_t i = 0; i < changes.count; i++) {
		if (blob_size(&size, repo, &changes.items[i].after, &ignored) < 0)
			return false;
	}
	return true;
}

static int reverse_step(struct tree_changes *edits, git_repository *repo, const git_oid *tree,
                        const struct apply_record *undone, const struct step *step,
                        struct error *err)
{
	AUTO_MERGED struct merged merged = { .path = step->path + step->root_len + 1 };
	AUTO_ENTRY struct entry before = { 0 };
	AUTO_ENTRY struct entry after = { 0 };
	struct tree_file file;

	if (apply_record_read(&before, undone, &step->before, err) < 0 ||
	    apply_record_read(&after, undone, &step->after, err) < 0 ||
	    blob_find_file(&file, repo, tree, merged.path, err) < 0 ||
	    blob_read(&merged.before, repo, &file, err) < 0 ||
	    merge_entries(&merged, &after, &merged.before, &before, err) < 0)
		return -1;
	if (before.kind == ENTRY_DIRECTORY)
		entry_free(&before);
	return graft_add_entry(edits, repo, merged.path, merged.conflict ? &before : &merged.after,
	                       err);
}

/* After a sync the applied tree is the operator's own, so it is undone as that is. */
static int reverse_in_tree(git_oid *tree, git_repository *repo, const char *boundary,
                           const struct apply_record *undone, struct error *err)
{
	AUTO_TREE_CHANGES struct tree_changes edits = { 0 };
	AUTO_STRLIST struct strlist blocked = { 0 };

	for (size_t i = 0; i < undone->count; i++) {
		if (path_within(undone->steps[i].path, boundary) &&
		    reverse_step(&edits, repo, tree, undone, &undone->steps[i], err) < 0)
			return -1;
	}
	return graft_apply(tree, &blocked, repo, &edits, NULL, err);
}

static int reverse_move(git_oid *out, const struct workspace_set *set, const struct move *move,
                        const struct apply_record *undone, struct error *err)
{
	const struct workspace_trees *now = &move->workspace->trees;
	git_repository *repo;

	if (workspace_repository(&repo, set, move->workspace, err) < 0)
		return -1;
	if (!git_oid_equal(&now->base, &move->base)) {
		*out = now->applied;
		return reverse_in_tree(out, repo, move->workspace->source.path, undone, err);
	}

	/* Counting too little as applied is safe: what is there already merges as no change. */
	const bool exact = git_oid_equal(&now->applied, &move->after) &&
	                   is_whole(repo, &move->before, &now->applied);

	*out = exact ? move->before : now->base;
	return 0;
}

int ledger_note_undone(struct fields *notes, const struct workspace_set *set,
                       const struct apply_record *undone, struct error *err)
{
	for (struct field note = { 0 }; fields_next(&undone->notes, &note);) {
		git_oid tree = { 0 };
		struct move move;

		if (parse_move(&move, set, &note, NOTE_BRANCHED))
			ledger_note_branched(notes, set, move.workspace - set->workspaces, &tree);
		if (!parse_move(&move, set, &note, NOTE_APPLIED))
			continue;
		if (reverse_move(&tree, set, &move, undone, err) < 0)
			return -1;
		ledger_note_applied(notes, set, move.workspace - set->workspaces, &tree);
	}
	return 0;
}

int ledger_update(const struct home *home, const struct fields *notes, struct error *err)
{
	const int64_t agent_id = fields_get_int(notes, NOTE_AGENT_ID, 0);
	AUTO_WORKSPACE_SET struct workspace_set *set = NULL;

	if (workspace_set_open(&set, home, agent_id, WORKSPACE_WRITE, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	for (struct field note = { 0 }; fields_next(notes, &note);) {
		git_repository *repo;
		struct move move;

		if (parse_move(&move, set, &note, NOTE_BRANCHED))
			move.workspace->branched = move.after;
		if (!parse_move(&move, set, &note, NOTE_APPLIED) ||
		    !git_oid_equal(&move.workspace->trees.applied, &move.before))
			continue;
		if (workspace_repository(&repo, set, move.workspace, err) < 0)
			return -1;
		if (is_whole(repo, &move.after, &move.before))
			move.workspace->trees.applied = move.after;
	}
	return workspace_set_save(set, err);
}
