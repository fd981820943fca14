/* The peer of `paddock boundary --stdin`: git_repository_discover() for each line of the input. */
#include <git2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
	git_buf found = { 0 };
	char *line = NULL;
	size_t size = 0;
	int status = git_libgit2_init() < 0;

	while (status == 0 && getline(&line, &size, stdin) > 0) {
		line[strcspn(line, "\n")] = '\0';
		status = git_repository_discover(&found, line, 1, NULL) < 0 || puts(found.ptr) < 0;
	}
	git_buf_dispose(&found);
	free(line);
	return status;
}
