#include "base/json.h"

bool json_has_more_values(const char *text, size_t len, size_t max)
{
	size_t count = 0;
	bool in_string = false;

	for (size_t at = 0; len > max && at < len && count <= max; at++) {
		if (text[at] == '"')
			in_string = !in_string;
		else if (in_string)
			at += text[at] == '\\';
		else
			count += text[at] == '[' || text[at] == '{' || text[at] == ',';
	}
	return count > max;
}
