#include "cli/subject.h"

#include "cli/print.h"
#include "core/client/client.h"
#include "core/client/control.h"

int subject_open(struct subject *out, const struct args *args, struct error *err)
{
	if (client_open(&out->client, &print_progress, err) < 0)
		return -1;
	return control_find(&out->agent, out->client, args->operands.items[0], err);
}

void subject_close(struct subject *subject)
{
	client_close(&subject->client);
	agent_info_free(&subject->agent);
}
