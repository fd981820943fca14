#include "core/workspace/source.h"

#include <string.h>

#include "base/error.h"
#include "base/fields.h"

static const char *const kind_names[] = {
	[SOURCE_REPOSITORY] = "repository",
	[SOURCE_DIRECTORY] = "directory",
	[SOURCE_FILE] = "file",
	[SOURCE_REMOTE] = "remote",
};

static const struct {
	const char *key;
	size_t offset;
} members[] = {
	{ "source.target", offsetof(struct workspace_source, target) },
	{ "source.path", offsetof(struct workspace_source, path) },
	{ "source.git_dir", offsetof(struct workspace_source, git_dir) },
	{ "source.url", offsetof(struct workspace_source, url) },
	{ "source.ref", offsetof(struct workspace_source, ref) },
	{ "source.subpath", offsetof(struct workspace_source, subpath) },
};

static char **member(const struct workspace_source *source, size_t index)
{
	return (char **)((const char *)source + members[index].offset);
}

const char *source_name(const struct workspace_source *source)
{
	return source->kind == SOURCE_REMOTE ? source->url : source->path;
}

void source_copy(struct workspace_source *out, const struct workspace_source *source)
{
	*out = (struct workspace_source){ .kind = source->kind };
	for (size_t i = 0; i < COUNT_OF(members); i++)
		*member(out, i) = xstrdup(*member(source, i));
}

void source_free(struct workspace_source *source)
{
	for (size_t i = 0; i < COUNT_OF(members); i++)
		xstrset(member(source, i), NULL);
}

void sources_encode(struct fields *fields, const struct workspace_source *sources, size_t count)
{
	for (size_t n = 0; n < count; n++) {
		fields_add(fields, "source", kind_names[sources[n].kind]);
		for (size_t i = 0; i < COUNT_OF(members); i++)
			fields_add(fields, members[i].key, *member(&sources[n], i));
	}
}

static int parse_kind(enum source_kind *out, const char *name, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(kind_names); i++) {
		if (strcmp(name, kind_names[i]) == 0) {
			*out = (enum source_kind)i;
			return 0;
		}
	}
	return error_set(err, "cannot use a source of the kind '%s'; upgrade paddock", name);
}

int sources_decode(struct workspace_source **out, size_t *count, const struct fields *fields,
                   struct error *err)
{
	*out = NULL;
	*count = 0;
	for (struct field field = { 0 }; fields_next(fields, &field);) {
		if (strcmp(field.key, "source") == 0) {
			*out = xgrow(*out, *count, sizeof(**out));
			if (parse_kind(&(*out)[(*count)++].kind, field.value, err) < 0)
				return -1;
		}
		for (size_t i = 0; *count && i < COUNT_OF(members); i++) {
			if (strcmp(field.key, members[i].key) == 0)
				xstrset(member(&(*out)[*count - 1], i), field.value);
		}
	}
	for (size_t n = 0; n < *count; n++) {
		if (!source_name(&(*out)[n]) || !(*out)[n].target)
			return error_set(err, "cannot read a stored source: it has no location");
	}
	return 0;
}

void sources_free(struct workspace_source *sources, size_t count)
{
	for (size_t n = 0; n < count; n++)
		source_free(&sources[n]);
	free(sources);
}
