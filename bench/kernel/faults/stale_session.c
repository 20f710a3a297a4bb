// object: struct session peer
#include "fault.h"

struct peer { long sent; };
struct session { int id; char name[36]; struct peer *peer; };
struct channel { struct session *session; int flags; };

APART void channel_open(struct channel *channel, struct peer *peer)
{
	channel->session = kzalloc(sizeof(*channel->session), GFP_KERNEL);
	channel->session->peer = peer;
}

APART void channel_timeout(struct channel *channel)
{
	kfree(channel->session); // cause
	channel->flags |= 1;
}

APART void channel_send(struct channel *channel, long bytes)
{
	if (channel->session)
		channel->session->peer->sent += bytes;
}

static int __init start(void)
{
	static struct peer peer;
	static struct channel channel;

	channel_open(&channel, &peer);
	channel_timeout(&channel);
	channel_send(&channel, 3);
	return 0;
}
module_init(start);
