#include "unit/sandbox_rig.h"

#include <errno.h>
#include <event2/event.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fd.h"

static void on_ready(void *rig, pid_t pid)
{
	((struct rig *)rig)->pid = pid;
}

static void on_limit(void *context, const char *reason)
{
	struct rig *rig = context;

	assert_string_equal(rig->limit, "");
	snprintf(rig->limit, sizeof(rig->limit), "%s", reason);
	sandbox_kill(rig->sandbox);
}

static void on_gone(void *context, const struct error *why)
{
	struct rig *rig = context;

	assert_false(rig->gone);
	rig->gone = true;
	rig->why = *why;
}

struct sandbox_spec rig_spec(struct sandbox_spec spec)
{
	if (!spec.state_dir)
		spec.state_dir = scratch_path("state");
	mkdir(spec.state_dir, 0700);
	return spec;
}

void rig_start(struct rig *rig, struct sandbox_spec spec)
{
	const struct sandbox_events events = { on_ready, on_limit, on_gone, rig };
	struct error err;

	spec = rig_spec(spec);
	*rig = (struct rig){ .base = event_base_new() };
	assert_ok(sandbox_start(&rig->sandbox, rig->base, &spec, &events, &err), &err);
}

void rig_open(struct rig *rig, struct sandbox_spec spec)
{
	rig_start(rig, spec);
	rig_await(rig, rig->pid || rig->gone);
	assert_ok(rig->gone ? -1 : 0, &rig->why);
}

static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short what, void *expired)
{
	*(bool *)expired = true;
}

void rig_step(struct rig *rig, const char *awaited, const char *file, int line)
{
	bool expired = false;
	struct event *deadline = evtimer_new(rig->base, on_deadline, &expired);

	evtimer_add(deadline, &(struct timeval){ .tv_sec = 60 });
	event_base_loop(rig->base, EVLOOP_ONCE);
	event_free(deadline);
	if (expired)
		support_fail(awaited, rig->gone ? rig->why.message : "timed out", file, line);
}

void rig_close(struct rig *rig)
{
	sandbox_free(rig->sandbox);
	event_base_free(rig->base);
}

static void on_output(evutil_socket_t fd, UNUSED short what, void *context)
{
	struct rig_program *program = context;
	const ssize_t got = read(fd, buffer_reserve(&program->output, 4096), 4096);

	buffer_commit(&program->output, got > 0 ? (size_t)got : 0);
	if (got > 0) {
		sandbox_note_activity(program->rig->sandbox);
	} else if (got < 0 && errno == EIO) {
		program->drained = true;
		event_del(program->reader);
	}
}

static void on_terminal(void *context, int master_fd)
{
	struct rig_program *program = context;

	program->master_fd = master_fd;
	program->reader =
		event_new(program->rig->base, master_fd, EV_READ | EV_PERSIST, on_output, program);
	event_add(program->reader, NULL);
}

static void on_failed(void *context, const struct error *why)
{
	struct rig_program *program = context;

	program->failed = true;
	program->why = *why;
}

static void on_started(void *program)
{
	((struct rig_program *)program)->started = true;
}

static void on_program_exit(void *context, int wait_status, int64_t time_ns)
{
	struct rig_program *program = context;

	assert_true(program->started);
	program->exited = true;
	program->exited_after_limit = *program->rig->limit;
	program->wait_status = wait_status;
	program->time_ns = time_ns;
}

void rig_spawn(struct rig_program *out, struct rig *rig, const struct sandbox_program *program)
{
	const struct sandbox_program_events events = { on_terminal, on_failed, on_started,
		                                       on_program_exit, out };
	struct error err;

	*out = (struct rig_program){ .rig = rig, .master_fd = -1 };
	out->id = sandbox_spawn(rig->sandbox, program, &events, &err);
	assert_ok(out->id, &err);
}

void rig_script(struct rig_program *out, struct rig *rig, const char *script)
{
	const char *const argv[] = { "bash", "-c", script, NULL };

	rig_spawn(out, rig, &(struct sandbox_program){ .argv = argv, .cols = 80, .rows = 24 });
}

bool rig_printed(const struct rig_program *program, const char *text)
{
	return strstr(buffer_text(&program->output), text);
}

void rig_release(struct rig_program *program)
{
	if (program->reader)
		event_free(take_ptr(&program->reader));
	fd_close(&program->master_fd);
	buffer_free(&program->output);
}

const char *rig_sh(struct sandbox_spec spec, const char *script)
{
	static struct buffer output;
	AUTO_FREE char *here = getcwd(NULL, 0);
	AUTO_FREE char *top = xasprintf("TOP=%s", here);
	const struct sandbox_program program = {
		.argv = (const char *const[]){ "/bin/sh", "-ec", script, NULL },
		.env = (const char *const[]){ top, NULL },
	};
	struct error err;

	spec = rig_spec(spec);
	buffer_free(&output);

	const int status = sandbox_capture(&output, &spec, &program, &err);

	if (status != 0)
		support_fail(script, status < 0 ? err.message : buffer_text(&output), __FILE__,
		             __LINE__);
	return buffer_text(&output);
}
