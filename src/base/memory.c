#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void *xcheck(void *allocated)
{
	if (!allocated) {
		fputs("paddock: out of memory\n", stderr);
		abort();
	}
	return allocated;
}

void *xmalloc(size_t size)
{
	return xcheck(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return xcheck(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return xcheck(reallocarray(old, count ? count : 1, size ? size : 1));
}

char *xstrdup(const char *text)
{
	return text ? xcheck(strdup(text)) : NULL;
}

char *xstrndup(const char *text, size_t len)
{
	return xcheck(strndup(text, len));
}

char *xasprintf(const char *format, ...)
{
	char *text;
	va_list args;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return xcheck(text);
}

void xstrset(char **slot, const char *text)
{
	char *copy = xstrdup(text);

	free(*slot);
	*slot = copy;
}

void *xgrow(void *array, size_t count, size_t size)
{
	/* Capacity is the next power of two, so it need not be stored. */
	if ((count & (count - 1)) == 0)
		array = xreallocarray(array, count ? count * 2 : 1, size);
	memset((char *)array + count * size, 0, size);
	return array;
}

void *memory_take(void *address)
{
	void *const none = NULL;
	void *value;

	memcpy(&value, address, sizeof(value));
	memcpy(address, &none, sizeof(none));
	return value;
}

void memory_free_at(void *address)
{
	free(memory_take(address));
}
