#include "core/agent/orders.h"

#include "base/members.h"

#define M(name) MEMBER(struct orders, name)

static const struct member members[] = {
	M(agent_id), M(run_id),  M(started_ms),   M(name),   M(grants),         M(need_ids),
	M(visit),    M(resumed), M(conversation), M(tokens), M(cost_micro_usd), { 0 },
};

void orders_encode(struct fields *out, const struct orders *orders)
{
	members_encode(out, members, orders);
}

void orders_decode(struct orders *out, const struct fields *fields)
{
	members_decode(out, members, fields);
}

void orders_free(struct orders *orders)
{
	members_free(orders, members);
}
