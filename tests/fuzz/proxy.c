/* Fuzzes the proxy's parsers, without a socket. A request is followed by 0xff and its response. */
#include <string.h>

#include "base/error.h"
#include "core/net/exchange.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What the next proxy reads must name the very place that was judged. */
static void check_chained(const struct http_request *request)
{
	AUTO_BUFFER struct buffer head = { 0 };
	struct http_request again = { 0 };
	struct http_refusal refusal;

	http_write_chained(&head, request, NULL);
	if (http_head_length(&head, 0) != head.len ||
	    !http_parse_request(&again, &refusal, head.data, head.len) ||
	    !endpoint_equal(&again.target, &request->target) || again.tunnel != request->tunnel ||
	    again.body.step != request->body.step || again.body.left != request->body.left)
		abort();
	http_request_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = (const char *)data;
	const char *mark = memchr(text, 0xff, size);
	const size_t request_len = mark ? (size_t)(mark - text) : size;
	AUTO_BUFFER struct buffer in = { 0 }, out = { 0 };
	struct exchange exchange = { .chained = size % 2 };
	struct http_refusal refusal;
	struct error err;

	buffer_add(&in, text, request_len);

	const size_t len = http_head_length(&in, 0);

	if (len && http_parse_request(&exchange.request, &refusal, text, len)) {
		check_chained(&exchange.request);
		exchange_open(&exchange, &out, &out, NULL);
		exchange_pass_request(&exchange, &out, text + len, request_len - len);
		for (size_t i = request_len + 1; i < size; i++)
			exchange_pass_response(&exchange, &out, text + i, 1, &err);
		exchange_pass_response(&exchange, &out, "", 0, &err);
	}
	exchange_free(&exchange);
	return 0;
}
