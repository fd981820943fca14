#include "core/events/formats.h"

#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"

#define PATHS(...) ((const char *const[]){ __VA_ARGS__, NULL })

enum {
	API_ANSWER_BYTES_MAX = 64 << 10
};

static void read_claude_result(struct scribe *scribe, const json_t *block)
{
	const json_t *content = scribe_get(block, "content");
	const char *text = json_is_array(content) ? scribe_text(json_array_get(content, 0), "text")
	                                          : json_string_value(content);

	scribe_tool_output(scribe, text, json_is_true(scribe_get(block, "is_error")));
}

static bool read_claude_blocks(struct scribe *scribe, const json_t *event)
{
	const json_t *blocks = scribe_get(event, "message.content");
	bool known = true;

	/* The result repeats it. */
	if (json_is_true(scribe_get(event, "is_api_error_message")))
		return true;
	for (size_t i = 0; i < json_array_size(blocks); i++) {
		const json_t *block = json_array_get(blocks, i);

		if (scribe_is(block, "type", "text") && scribe_is(event, "type", "assistant"))
			scribe_message(scribe, scribe_text(block, "text"));
		else if (scribe_is(block, "type", "text"))
			scribe_aside(scribe, "told", scribe_text(block, "text"));
		else if (scribe_is(block, "type", "thinking"))
			scribe_aside(scribe, "thinking", scribe_text(block, "thinking"));
		else if (scribe_is(block, "type", "tool_use"))
			scribe_tool(scribe, scribe_text(block, "name"), scribe_get(block, "input"));
		else if (scribe_is(block, "type", "tool_result"))
			read_claude_result(scribe, block);
		else
			known = false;
	}
	return known && json_is_array(blocks);
}

/* "usage" is of one turn and one model; these and the cost are of the whole conversation. */
static int64_t count_claude_tokens(const json_t *event)
{
	json_t *models = json_object_get(event, "modelUsage");
	int64_t total = -1;

	for (void *at = json_object_iter(models); at && total < INT64_MAX / 2;
	     at = json_object_iter_next(models, at)) {
		const int64_t tokens =
			scribe_sum(json_object_iter_value(at),
		                   PATHS("inputTokens", "outputTokens", "cacheReadInputTokens",
		                         "cacheCreationInputTokens"));

		total = MAX(total, 0) + MAX(tokens, 0);
	}
	return total;
}

static bool read_claude(struct scribe *scribe, const json_t *event)
{
	if (scribe_is(event, "type", "system") && scribe_is(event, "subtype", "init")) {
		scribe_conversation(scribe, scribe_text(event, "session_id"));
		scribe_aside(scribe, "model", scribe_text(event, "model"));
		return true;
	}
	if (scribe_is(event, "type", "assistant") || scribe_is(event, "type", "user"))
		return read_claude_blocks(scribe, event);
	if (!scribe_is(event, "type", "result"))
		return false;

	const char *why = scribe_text(event, "result");

	scribe_total_usage(scribe, count_claude_tokens(event),
	                   scribe_micro_usd(event, "total_cost_usd"));
	if (!why)
		why = json_string_value(json_array_get(scribe_get(event, "errors"), 0));
	/* An API error has the subtype "success". */
	if (json_is_true(scribe_get(event, "is_error")) || !scribe_is(event, "subtype", "success"))
		scribe_turn_failed(scribe, why ? why : scribe_text(event, "subtype"));
	else
		scribe_turn_ended(scribe);
	return true;
}

static bool read_codex_item(struct scribe *scribe, const json_t *item, bool completed)
{
	const json_t *changes = scribe_get(item, "changes");

	if (scribe_is(item, "type", "command_execution")) {
		if (completed)
			scribe_tool_output(scribe, scribe_text(item, "aggregated_output"),
			                   !scribe_is(item, "status", "completed"));
		else
			scribe_tool(scribe, "shell", item);
	} else if (!completed) {
		return true;
	} else if (scribe_is(item, "type", "agent_message")) {
		scribe_message(scribe, scribe_text(item, "text"));
	} else if (scribe_is(item, "type", "reasoning")) {
		scribe_aside(scribe, "thinking", scribe_text(item, "text"));
	} else if (scribe_is(item, "type", "error")) {
		scribe_aside(scribe, "warning", scribe_text(item, "message"));
	} else if (scribe_is(item, "type", "file_change")) {
		for (size_t i = 0; i < json_array_size(changes); i++)
			scribe_tool(scribe, scribe_text(json_array_get(changes, i), "kind"),
			            json_array_get(changes, i));
	} else {
		return false;
	}
	return true;
}

/* The message is often an API's whole answer. */
static void read_codex_failure(struct scribe *scribe, const char *message)
{
	json_auto_t *answer = message && strlen(message) <= API_ANSWER_BYTES_MAX
	                              ? json_loads(message, 0, NULL)
	                              : NULL;
	const char *inner = scribe_text(answer, "error.message");

	scribe_turn_failed(scribe, inner ? inner : message);
}

static bool read_codex(struct scribe *scribe, const json_t *event)
{
	if (scribe_is(event, "type", "thread.started")) {
		scribe_conversation(scribe, scribe_text(event, "thread_id"));
	} else if (scribe_is(event, "type", "item.started") ||
	           scribe_is(event, "type", "item.completed")) {
		return read_codex_item(scribe, scribe_get(event, "item"),
		                       scribe_is(event, "type", "item.completed"));
	} else if (scribe_is(event, "type", "turn.completed")) {
		scribe_total_usage(
			scribe,
			scribe_sum(event, PATHS("usage.input_tokens", "usage.output_tokens")), -1);
		scribe_turn_ended(scribe);
	} else if (scribe_is(event, "type", "turn.failed")) {
		read_codex_failure(scribe, scribe_text(event, "error.message"));
	} else if (scribe_is(event, "type", "error")) {
		/* It announces retries this way too: only turn.failed is final. */
		scribe_aside(scribe, "error", scribe_text(event, "message"));
	} else {
		return scribe_is(event, "type", "turn.started") ||
		       scribe_is(event, "type", "item.updated");
	}
	return true;
}

static bool read_gemini(struct scribe *scribe, const json_t *event)
{
	const bool failed = !scribe_is(event, "status", "success");

	if (scribe_is(event, "type", "init")) {
		scribe_conversation(scribe, scribe_text(event, "session_id"));
		scribe_aside(scribe, "model", scribe_text(event, "model"));
	} else if (scribe_is(event, "type", "message")) {
		if (scribe_is(event, "role", "assistant"))
			scribe_message_piece(scribe, scribe_text(event, "content"));
	} else if (scribe_is(event, "type", "tool_use")) {
		scribe_tool(scribe, scribe_text(event, "tool_name"),
		            scribe_get(event, "parameters"));
	} else if (scribe_is(event, "type", "tool_result")) {
		scribe_tool_output(scribe, scribe_text(event, failed ? "error.message" : "output"),
		                   failed);
	} else if (scribe_is(event, "type", "error") && scribe_is(event, "severity", "warning")) {
		scribe_aside(scribe, "warning", scribe_text(event, "message"));
	} else if (scribe_is(event, "type", "error")) {
		scribe_turn_failed(scribe, scribe_text(event, "message"));
	} else if (scribe_is(event, "type", "result")) {
		scribe_add_usage(scribe, scribe_sum(event, PATHS("stats.total_tokens")), -1);
		if (failed)
			scribe_turn_failed(scribe, scribe_text(event, "error.message"));
		else
			scribe_turn_ended(scribe);
	} else {
		return false;
	}
	return true;
}

static void read_opencode_step(struct scribe *scribe, const json_t *part)
{
	const char *id = scribe_text(part, "id");

	if (id && text_equal(id, scribe->last_step))
		return;
	xstrset(&scribe->last_step, id);
	scribe_add_usage(scribe,
	                 scribe_sum(part, PATHS("tokens.input", "tokens.output", "tokens.reasoning",
	                                        "tokens.cache.read", "tokens.cache.write")),
	                 scribe_micro_usd(part, "cost"));
	if (!scribe_is(part, "reason", "tool-calls"))
		scribe_turn_ended(scribe);
}

static bool read_opencode(struct scribe *scribe, const json_t *event)
{
	const json_t *part = scribe_get(event, "part");

	scribe_conversation(scribe, scribe_text(event, "sessionID"));
	if (scribe_is(event, "type", "text")) {
		scribe_message(scribe, scribe_text(part, "text"));
	} else if (scribe_is(event, "type", "reasoning")) {
		scribe_aside(scribe, "thinking", scribe_text(part, "text"));
	} else if (scribe_is(event, "type", "tool_use")) {
		const bool failed = scribe_is(part, "state.status", "error");

		scribe_tool(scribe, scribe_text(part, "tool"), scribe_get(part, "state.input"));
		scribe_tool_output(
			scribe, scribe_text(part, failed ? "state.error" : "state.output"), failed);
	} else if (scribe_is(event, "type", "step_finish")) {
		read_opencode_step(scribe, part);
	} else if (scribe_is(event, "type", "error")) {
		const char *why = scribe_text(event, "error.data.message");

		scribe_turn_failed(scribe, why ? why : scribe_text(event, "error.name"));
	} else {
		return scribe_is(event, "type", "step_start");
	}
	return true;
}

const struct format event_formats[] = {
	{ "claude", true, read_claude },
	{ "codex", false, read_codex },
	{ "gemini", false, read_gemini },
	{ "opencode", true, read_opencode },
	{ 0 },
};
