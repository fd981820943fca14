#include "core/workspace/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/vfs.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/fault.h"
#include "base/fd.h"
#include "base/path.h"
#include "core/workspace/beneath.h"
#include "core/workspace/capture.h"
#include "core/workspace/crew.h"
#include "core/workspace/ignore.h"
#include "core/workspace/overlay.h"
#include "core/workspace/store.h"
#include "core/workspace/tree.h"

enum {
	ENTRIES_MAX = 5000000,
	IGNORE_FILE_BYTES_MAX = 1 << 20,
	/* The coarsest timestamps in use, and longer than one write() takes. */
	RACY_MS = 2000,
	CAPTURE_ATTEMPTS = 3,
	/* In bytes read: opening a file or directory, and saving one entry of a manifest. */
	OPEN_COST = 32 << 10,
	SAVE_COST = 16
};

struct walk {
	const struct scan_spec *spec;
	int top_fd;
	int lower_fd;
	struct stat state_dir;
	struct ignore *carry;
	int64_t racy_from_ns;
	atomic_size_t entries;
	_Atomic int64_t uncached_cost;
	dev_t dated_device; /* where the times of directories can be relied on, or 0 */

	pthread_mutex_t lock; /* guards the rest */
	struct scan *scan;
	struct ignore **rules;
	size_t rule_count;
	struct strlist omissions; /* each a path, a newline and a reason */
	size_t omission_count;
};

/* One directory to read, and the same directory in each of the other trees. */
struct visit {
	struct node *dir;
	const struct node *cached, *indexed, *lower;
	const struct ignore *rules;
	bool ignored;
	bool carried;
	int depth;
	char path[];
};

static bool find_in_tree(struct tree_file *out, const struct walk *walk, const git_oid *tree_id,
                         const char *path)
{
	AUTO_TREE git_tree *tree = NULL;
	git_tree_entry *entry;

	if (git_tree_lookup(&tree, walk->spec->store->repo, tree_id) < 0 ||
	    git_tree_entry_bypath(&entry, tree, path) < 0)
		return false;
	*out = (struct tree_file){ git_tree_entry_filemode(entry), *git_tree_entry_id(entry) };
	git_tree_entry_free(entry);
	return true;
}

/* Records that NODE cannot be stored, and puts back what was there so that it seems not deleted. */
static int omit(struct walk *walk, struct node *node, const char *path, const char *reason)
{
	struct tree_file before = { 0 };

	if (walk->spec->previous)
		find_in_tree(&before, walk, walk->spec->previous, path);
	*node = (struct node){ .name = node->name,
		               .mode = before.mode,
		               .flags = NODE_RACY | NODE_SEALED,
		               .id = before.id };
	pthread_mutex_lock(&walk->lock);
	if (walk->omission_count++ < SCAN_OMISSIONS_MAX)
		strlist_add_owned(&walk->omissions, xasprintf("%s\n%s", path, reason));
	pthread_mutex_unlock(&walk->lock);
	return 0;
}

static bool leads_to_root(const struct walk *walk, const char *path)
{
	for (size_t i = 0; i < walk->spec->root_paths->count; i++) {
		if (path_within(walk->spec->root_paths->items[i], path))
			return true;
	}
	return false;
}

static bool is_kept(const struct walk *walk, const char *path, bool is_dir)
{
	struct tree_file file;

	for (size_t i = 0; i < walk->spec->kept_count; i++) {
		if (find_in_tree(&file, walk, &walk->spec->kept[i], path) &&
		    (file.mode == GIT_FILEMODE_TREE) == is_dir)
			return true;
	}
	return is_dir && leads_to_root(walk, path);
}

/* What DIR has of the same name and kind as NODE, a child of PARENT. */
static const struct node *find_twin(const struct node *dir, const struct visit *parent,
                                    const struct node *node)
{
	const struct node *twin =
		node_find_at(dir, node->name, (size_t)(node - parent->dir->children));

	return twin && S_ISDIR(twin->mode) == S_ISDIR(node->mode) ? twin : NULL;
}

/* Fills in what ENTRY inherits from PARENT, and tells whether it belongs in the manifest. */
static bool admit(struct visit *entry, const struct walk *walk, const struct visit *parent,
                  const char *path)
{
	const struct scan_spec *spec = walk->spec;
	struct node *node = entry->dir;
	const bool is_dir = S_ISDIR(node->mode);

	entry->cached = find_twin(parent->cached, parent, node);
	entry->indexed = find_twin(parent->indexed, parent, node);
	entry->lower = find_twin(parent->lower, parent, node);
	entry->rules = parent->rules;
	entry->depth = parent->depth + 1;
	if (entry->cached)
		node->flags = entry->cached->flags & NODE_PINNED;

	const bool is_tracked = node->flags || entry->indexed || spec->ignores_nothing ||
	                        (entry->lower && !git_oid_is_zero(&entry->lower->id));

	if (is_tracked && !is_dir)
		return true;
	entry->carried = parent->carried || ignore_matches(walk->carry, path, is_dir);
	entry->ignored =
		parent->ignored || entry->carried || ignore_matches(parent->rules, path, is_dir);
	if (!entry->ignored || is_tracked || is_kept(walk, path, is_dir))
		return true;
	node->flags |= NODE_UNSTORED;
	return spec->lists_carried &&
	       (entry->carried || (is_dir && ignore_leads_through(walk->carry, path)));
}

static const char *describe_special(mode_t mode)
{
	return S_ISFIFO(mode) ? "a FIFO" : S_ISSOCK(mode) ? "a socket" : "a device";
}

/* Gives 1 if something else took the file's place meanwhile. */
static int try_file(struct walk *walk, const struct visit *entry, int dir_fd, const char *path,
                    struct error *err)
{
	const struct capture capture = { walk->spec->store, dir_fd, entry->cached, entry->indexed };
	struct node *node = entry->dir;
	struct stat st;

	if (fstatat(dir_fd, node->name, &st, AT_SYMLINK_NOFOLLOW) < 0) {
		node->mode = 0;
		if (errno == EACCES)
			return omit(walk, node, path, "unreadable");
		return errno == ENOENT ? 0 : error_sys(err, "cannot read %s", path);
	}
	node_set_stat(node, &st);
	if (walk->spec->lower && overlay_is_whiteout(&st)) {
		node->mode = 0;
		return 0;
	}
	if (S_ISDIR(st.st_mode))
		return 1;
	if (!S_ISREG(st.st_mode) && !S_ISLNK(st.st_mode))
		return omit(walk, node, path, describe_special(st.st_mode));

	switch (node->flags & NODE_UNSTORED ? CAPTURE_DONE : capture_file(node, &capture, err)) {
	case CAPTURE_FAILED:
		return -1;
	case CAPTURE_REPLACED:
		return 1;
	case CAPTURE_UNREADABLE:
		return omit(walk, node, path, "unreadable");
	case CAPTURE_HUGE:
		if (!walk->spec->is_source)
			return omit(walk, node, path, "larger than 100 MiB");
		node->flags |= NODE_UNSTORED;
		break;
	case CAPTURE_DONE:
		break;
	}

	if (node_vouches_for(entry->cached, node))
		return 0;
	walk->uncached_cost +=
		OPEN_COST + (node->size < CAPTURE_BYTES_MAX ? node->size : CAPTURE_BYTES_MAX);

	/* A huge file could not be read a second time either. */
	if (node->ctime_ns >= walk->racy_from_ns && node->size <= CAPTURE_BYTES_MAX)
		node->flags |= NODE_RACY;
	return 0;
}

static int add_entry(struct crew *crew, struct walk *walk, const struct visit *parent,
                     struct node *node, int dir_fd, const struct buffer *path, struct error *err)
{
	struct visit entry = { .dir = node };
	const char *only = walk->spec->only;

	if (!admit(&entry, walk, parent, path->data)) {
		node->mode = 0;
		return 0;
	}
	if (only && (strcmp(path->data, only) != 0 || S_ISDIR(node->mode)))
		return omit(walk, node, path->data, "not the file that was given");
	if (strcasecmp(node->name, ".git") == 0)
		return omit(walk, node, path->data, "a name that git forbids");
	if (path->len >= PATH_MAX || entry.depth > MANIFEST_DEPTH_MAX)
		return omit(walk, node, path->data, "nested too deeply");
	if (S_ISDIR(node->mode)) {
		struct visit *task = xmalloc(sizeof(*task) + path->len + 1);

		*task = entry;
		memcpy(task->path, path->data, path->len + 1);
		crew_add(crew, task);
		return 0;
	}
	for (int attempt = 0; attempt < CAPTURE_ATTEMPTS; attempt++) {
		const int status = try_file(walk, &entry, dir_fd, path->data, err);

		if (status <= 0)
			return status;
	}
	return omit(walk, node, path->data, "changing all the time");
}

static bool is_directory(DIR *listing, const struct dirent *entry)
{
	struct stat st;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return fstatat(dirfd(listing), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISDIR(st.st_mode);
}

/* NAMES has, for each of COUNT children, a byte that is set for a directory, and the name. */
static void make_children(struct walk *walk, const struct visit *visit, const struct buffer *names,
                          uint32_t count)
{
	struct node *dir = visit->dir;
	const size_t room = count + (visit->lower ? visit->lower->count : 0);

	walk->entries += count;
	dir->children = xcalloc(1, room * sizeof(*dir) + names->len + 1);
	const char *name = memcpy(dir->children + room, buffer_text(names), names->len);

	for (; dir->count < count; name += strlen(name + 1) + 2)
		dir->children[dir->count++] =
			(struct node){ .name = name + 1, .mode = *name ? S_IFDIR : S_IFREG };
	node_sort(dir);
	pthread_mutex_lock(&walk->lock);
	manifest_own(&walk->scan->files, dir->children);
	pthread_mutex_unlock(&walk->lock);
}

static void add_name(struct buffer *names, const char *name, bool is_dir)
{
	buffer_add_byte(names, is_dir);
	buffer_add(names, name, strlen(name) + 1);
}

/* Dates the directory, and gives it its cached children if no name can have come or gone since. */
static bool recall_children(struct walk *walk, const struct visit *visit, const struct stat *st)
{
	AUTO_BUFFER struct buffer names = { 0 };
	const struct node *cached = visit->cached;
	struct node now = *visit->dir;

	node_set_stat(&now, st);
	if (!walk->dated_device || st->st_dev != walk->dated_device ||
	    now.ctime_ns >= walk->racy_from_ns)
		return false;
	now.flags |= NODE_WHOLE;
	*visit->dir = now;
	if (!node_vouches_for(cached, &now)) {
		walk->uncached_cost += OPEN_COST;
		return false;
	}
	if (!(cached->flags & NODE_WHOLE))
		return false;
	for (uint32_t i = 0; i < cached->count; i++)
		add_name(&names, cached->children[i].name, S_ISDIR(cached->children[i].mode));
	make_children(walk, visit, &names, cached->count);
	return true;
}

/* Gives the directory a child for each name in it, with no more than its kind and no flags. */
static int list_children(bool *has_git, struct walk *walk, const struct visit *visit, DIR *listing,
                         struct error *err)
{
	AUTO_BUFFER struct buffer names = { 0 };
	uint32_t count = 0;

	for (const struct dirent *entry; errno = 0, (entry = fd_read_dir(listing));) {
		if (strcmp(entry->d_name, ".git") == 0) {
			*has_git = true;
			visit->dir->flags &= (uint16_t)~NODE_WHOLE;
		} else if (!walk->spec->is_source || !walk->spec->only ||
		           strcmp(entry->d_name, walk->spec->only) == 0) {
			add_name(&names, entry->d_name, is_directory(listing, entry));
			if (++count + walk->entries > ENTRIES_MAX)
				return error_set(err, "it has over %d files; ignore some",
				                 ENTRIES_MAX);
		}
	}
	if (errno && errno != ENOENT)
		return error_sys(err, "cannot list %s", visit->path);
	make_children(walk, visit, &names, count);
	return 0;
}

/* Adds what shows through from the lower layer. It has no children left to read. */
static void merge_lower(struct node *dir, const struct node *lower)
{
	const struct node upper = *dir;

	for (uint32_t i = 0; i < lower->count; i++) {
		if (node_find(&upper, lower->children[i].name))
			continue;
		dir->children[dir->count] = lower->children[i];
		dir->children[dir->count++].flags |= NODE_LOWER;
	}
	node_sort(dir);
}

static void push_rules(struct walk *walk, struct visit *visit, const struct ignore *outer,
                       const char *text)
{
	struct ignore *rules = ignore_new(outer, visit->path, text);

	pthread_mutex_lock(&walk->lock);
	walk->rules = xgrow(walk->rules, walk->rule_count, sizeof(void *));
	walk->rules[walk->rule_count++] = rules;
	pthread_mutex_unlock(&walk->lock);
	visit->rules = rules;
}

static int enter_root(struct walk *walk, struct visit *visit, struct error *err)
{
	struct scan_root root = { 0 };

	pthread_mutex_lock(&walk->lock);
	const int status = walk->spec->find_root(&root, walk->spec->context, visit->path, err);

	pthread_mutex_unlock(&walk->lock);
	if (status < 0 || !root.is_root)
		return status;
	if (root.excludes || visit->ignored)
		push_rules(walk, visit, NULL, root.excludes ? root.excludes : "");
	if (root.excludes)
		visit->indexed = root.index;
	visit->ignored = visit->carried = false;
	return 0;
}

/* One that cannot be read has no rules: then more files count, and none is lost. */
static void read_ignore_file(struct walk *walk, struct visit *visit, int dir_fd)
{
	static const char name[] = ".gitignore";
	AUTO_BUFFER struct buffer text = { 0 };
	int status = -1;

	if (node_find(visit->dir, name)) {
		status = beneath_read_file(&text, dir_fd, name, IGNORE_FILE_BYTES_MAX);
	} else if (node_find(visit->lower, name)) {
		AUTO_FREE char *path = path_join(visit->path, name);

		status = beneath_read_file(&text, walk->lower_fd, path, IGNORE_FILE_BYTES_MAX);
	}
	if (status == 0)
		push_rules(walk, visit, visit->rules, buffer_text(&text));
}

static int add_children(struct crew *crew, struct walk *walk, struct visit *visit, int dir_fd,
                        struct error *err)
{
	AUTO_BUFFER struct buffer path = { 0 };

	buffer_printf(&path, "%s%s", visit->path, *visit->path ? "/" : "");
	const size_t dir_len = path.len;

	for (uint32_t i = 0; i < visit->dir->count; i++) {
		struct node *node = &visit->dir->children[i];

		if (node->flags & NODE_LOWER)
			continue;
		buffer_truncate(&path, dir_len);
		buffer_add_text(&path, node->name);
		if (add_entry(crew, walk, visit, node, dir_fd, &path, err) < 0)
			return -1;
	}
	return 0;
}

static int visit_dir(struct crew *crew, void *context, void *task, struct error *err)
{
	struct walk *walk = context;
	struct visit *visit = task;
	bool has_git = false;
	struct stat st;

	if (fault_check("workspace.list", err) < 0)
		return -1;

	AUTO_FD int fd = beneath_open_dir(walk->top_fd, visit->path);

	if (fd < 0 && visit->depth && errno == EACCES)
		return omit(walk, visit->dir, visit->path, "unreadable");
	if (fd < 0 && visit->depth && beneath_is_gone(errno)) {
		visit->dir->mode = 0;
		return 0;
	}

	AUTO_DIR DIR *listing = NULL;
	const char *label = visit->depth ? visit->path : "its top";
	const int dir_fd = fd;

	if (fd < 0 || fstat(fd, &st) < 0)
		return error_sys(err, "cannot list %s", label);
	if (st.st_ino == walk->state_dir.st_ino && st.st_dev == walk->state_dir.st_dev) {
		visit->dir->mode = 0;
		return 0;
	}
	visit->dir->mode = (uint16_t)st.st_mode;
	if (visit->lower && overlay_is_opaque(dir_fd))
		visit->lower = NULL;
	if (!recall_children(walk, visit, &st)) {
		listing = fdopendir(fd);
		if (!listing)
			return error_sys(err, "cannot list %s", label);
		take_fd(&fd);
		if (list_children(&has_git, walk, visit, listing, err) < 0)
			return -1;
	}

	/* A repository among carried files is only more of them. */
	if ((!visit->depth || (has_git && !(visit->dir->flags & NODE_UNSTORED)) ||
	     strlist_has(walk->spec->root_paths, visit->path)) &&
	    enter_root(walk, visit, err) < 0)
		return -1;
	if (!visit->ignored && !walk->spec->ignores_nothing)
		read_ignore_file(walk, visit, dir_fd);
	if (visit->lower)
		merge_lower(visit->dir, visit->lower);
	return add_children(crew, walk, visit, dir_fd, err);
}

static void report_omissions(struct walk *walk)
{
	struct scan *scan = walk->scan;

	if (walk->omission_count > SCAN_OMISSIONS_MAX) {
		strlist_add(&scan->omitted_paths, ".");
		strlist_add_owned(
			&scan->omitted_reasons,
			xasprintf("%zu paths in all, too many to list", walk->omission_count));
	}
	strlist_sort(&walk->omissions);
	for (size_t i = 0; i < walk->omissions.count; i++) {
		const char *path = walk->omissions.items[i], *end = strrchr(path, '\n');

		strlist_add_owned(&scan->omitted_paths, xstrndup(path, (size_t)(end - path)));
		strlist_add(&scan->omitted_reasons, end + 1);
	}
}

/* Network, FUSE and FAT file systems may change a directory and leave its times alone. */
static dev_t find_dated_device(int fd)
{
	struct statfs fs;
	struct stat st;

	if (fstatfs(fd, &fs) < 0 || fstat(fd, &st) < 0)
		return 0;

	const uint32_t type = (uint32_t)fs.f_type;

	return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
	                       type == TMPFS_MAGIC
	               ? st.st_dev
	               : 0;
}

int scan_run(struct scan *out, const struct scan_spec *spec, struct error *err)
{
	AUTO_FD int top_fd = open(spec->dir, O_PATH | O_DIRECTORY | O_CLOEXEC);

	*out = (struct scan){ 0 };
	if (top_fd < 0)
		return error_sys(err, "cannot open %s", spec->dir);

	AUTO_FD int lower_fd =
		spec->lower ? open(spec->lower_dir, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	AUTO_FREE char *patterns = spec->carry ? strlist_join(spec->carry, "\n") : NULL;
	AUTO_IGNORE struct ignore *carry = patterns ? ignore_new(NULL, "", patterns) : NULL;
	struct visit *top = xcalloc(1, sizeof(*top) + 1);
	struct walk walk = {
		.spec = spec,
		.top_fd = top_fd,
		.lower_fd = lower_fd,
		.carry = carry,
		.racy_from_ns = (clock_wall_ms() - RACY_MS) * NS_PER_MS,
		.dated_device = spec->lower || spec->only ? 0 : find_dated_device(top_fd),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.scan = out,
	};

	if (spec->state_dir)
		stat(spec->state_dir, &walk.state_dir);
	top->dir = &out->files.top;
	top->cached = &spec->cache->top;
	top->lower = spec->lower ? &spec->lower->top : NULL;

	const int status = crew_run(visit_dir, &walk, top, err);

	out->outdates_cache = walk.uncached_cost > (int64_t)walk.entries * SAVE_COST;
	report_omissions(&walk);
	strlist_free(&walk.omissions);
	for (size_t i = 0; i < walk.rule_count; i++)
		ignore_free_at(&walk.rules[i]);
	free(walk.rules);
	return status < 0 ? -1
	                  : manifest_seal(&out->files, spec->lower ? NULL : &spec->cache->top,
	                                  spec->store, err);
}

void scan_free(struct scan *scan)
{
	manifest_free(&scan->files);
	strlist_free(&scan->omitted_paths);
	strlist_free(&scan->omitted_reasons);
}
