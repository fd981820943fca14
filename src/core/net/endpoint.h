/* A host and a port, in the one spelling that is judged, shown, logged and connected to. */
#pragma once

#include "core/net/address.h"

enum {
	HOST_NAME_BYTES_MAX = 253
};

struct endpoint {
	/* A name in lower case without a last dot, or what address_format() gives. */
	char host[HOST_NAME_BYTES_MAX + 1];
	uint16_t port; /* 0 if none was named */
	bool numeric;
	struct address address; /* if it is numeric */
};

struct endpoint_text {
	char text[HOST_NAME_BYTES_MAX + sizeof("[]:65535")];
};

/* Takes HOST, HOST:PORT, IPV6, [IPV6] or [IPV6]:PORT, and nothing that is not plain ASCII. */
bool endpoint_parse(struct endpoint *out, const char *text, size_t len);
struct endpoint endpoint_of_address(const struct address *address, uint16_t port);

/* "example.org:443", "[::1]:80"; without a port, the host alone. */
struct endpoint_text endpoint_format(const struct endpoint *endpoint);
bool endpoint_equal(const struct endpoint *a, const struct endpoint *b);

/* Whether it is a name beneath DOMAIN: a.example.org is beneath example.org, which is not. */
bool endpoint_is_beneath(const struct endpoint *endpoint, const char *domain);
/* A loopback address, localhost, or a name beneath that. */
bool endpoint_is_local(const struct endpoint *endpoint);
