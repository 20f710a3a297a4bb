// object: struct request payload
// options: panic_on_taint=0x20
#include "fault.h"

struct request { int length; void *payload; };

APART int request_validate(struct request *request)
{
	if (request->length > 32) {
		kfree(request->payload); // cause
		request->length = 0;
		return -E2BIG;
	}
	return 0;
}

APART void request_finish(struct request *request)
{
	kfree(request->payload);
	request->payload = NULL;
}

static int __init start(void)
{
	struct request request = { 64, kmalloc(64, GFP_KERNEL) };
	int error = request_validate(&request);

	request_finish(&request);
	return error;
}
module_init(start);
