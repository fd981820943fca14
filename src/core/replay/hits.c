#include "core/replay/hits.h"

#include <string.h>

#include "base/fields.h"
#include "base/units.h"

void hits_add(struct hits *hits, const struct hit *hit)
{
	if (hits->count == hits->limit) {
		hits->more = true;
		return;
	}
	hits->items = xgrow(hits->items, hits->count, sizeof(*hit));
	hits->items[hits->count] = *hit;
	hits->items[hits->count++].line = xstrdup(hit->line);
}

void hits_free(struct hits *hits)
{
	for (size_t i = 0; i < hits->count; i++)
		free(hits->items[i].line);
	free(hits->items);
	strlist_free(&hits->gaps);
	*hits = (struct hits){ hits->limit };
}

void hits_encode(struct fields *out, const struct hits *hits)
{
	fields_add_int(out, "more", hits->more);
	fields_add_list(out, "gap", &hits->gaps);
	for (size_t i = 0; i < hits->count; i++) {
		const struct hit *hit = &hits->items[i];
		fields_add_int(out, "run", hit->run_id);
		fields_add_int(out, "run_ms", hit->run_ms);
		fields_add_int(out, "time_ms", hit->time_ms);
		fields_add_int(out, "wall_ms", hit->wall_ms);
		fields_add(out, "line", hit->line);
	}
}

void hits_decode(struct hits *hits, const struct fields *fields)
{
	struct hit hit = { 0 };
	hits->more = fields_get_int(fields, "more", 0);
	fields_get_list(&hits->gaps, fields, "gap");
	for (struct field field = { 0 }; fields_next(fields, &field);) {
		if (strcmp(field.key, "run") == 0) {
			units_parse_int(&hit.run_id, field.value);
		} else if (strcmp(field.key, "run_ms") == 0) {
			units_parse_int(&hit.run_ms, field.value);
		} else if (strcmp(field.key, "time_ms") == 0) {
			units_parse_int(&hit.time_ms, field.value);
		} else if (strcmp(field.key, "wall_ms") == 0) {
			units_parse_int(&hit.wall_ms, field.value);
		} else if (strcmp(field.key, "line") == 0) {
			hit.line = (char *)field.value;
			hits_add(hits, &hit);
		}
	}
}
