/* realpath(), in fewer system calls. */
#pragma once

#include <stdbool.h>

/* PATH made absolute and without symlinks; or NULL, with the cause in errno. */
char *real_path_find(bool *is_dir, const char *path);
