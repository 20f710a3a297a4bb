// object: struct ring head
#include "fault.h"

struct ring { int size; int head; };
struct port { int number; bool is_up; struct ring *tx; };

APART struct port *port_create(int number)
{
	struct port *port = kzalloc(sizeof(*port), GFP_KERNEL);

	port->number = number;
	port->tx = kzalloc(sizeof(*port->tx), GFP_KERNEL);
	port->is_up = true;
	return port;
}

APART void port_suspend(struct port *port)
{
	kfree(port->tx);
	port->tx = NULL; // cause
}

APART int port_send(struct port *port)
{
	if (!port->is_up)
		return -ENETDOWN;
	return port->tx->head++;
}

static int __init start(void)
{
	struct port *port = port_create(1);

	port_send(port);
	port_suspend(port);
	return port_send(port);
}
module_init(start);
