#include "core/sandbox/mount.h"

static struct mount *add(struct mount_list *list, enum mount_kind kind, const char *source,
                         const char *target)
{
	list->items = xgrow(list->items, list->count, sizeof(*list->items));

	struct mount *mount = &list->items[list->count++];

	mount->kind = kind;
	mount->source = xstrdup(source);
	mount->target = xstrdup(target);
	return mount;
}

void mount_add_writable(struct mount_list *list, const char *source, const char *target)
{
	add(list, MOUNT_WRITABLE, source, target);
}

void mount_add_read_only(struct mount_list *list, const char *source, const char *target)
{
	add(list, MOUNT_READ_ONLY, source, target);
}

void mount_add_overlay(struct mount_list *list, const char *const *lower, const char *upper,
                       const char *work, const char *target)
{
	struct mount *mount = add(list, MOUNT_OVERLAY, upper, target);

	strlist_add_all(&mount->lower, lower);
	mount->work = xstrdup(work);
}

void mount_list_free(struct mount_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		free(list->items[i].source);
		free(list->items[i].target);
		free(list->items[i].work);
		strlist_free(&list->items[i].lower);
	}
	free(list->items);
	*list = (struct mount_list){ 0 };
}
