// object: struct job link
#include "fault.h"

struct job { int id; long cost; struct list_head link; };
static LIST_HEAD(jobs);

APART struct job *job_submit(int id)
{
	struct job *job = kzalloc(sizeof(*job), GFP_KERNEL);

	job->id = id;
	list_add_tail(&job->link, &jobs);
	return job;
}

APART void job_cancel(struct job *job)
{
	kfree(job); // cause
	pr_info("a job was cancelled\n");
}

APART void job_retire(struct job *job)
{
	list_del(&job->link);
	kfree(job);
}

static int __init start(void)
{
	struct job *first = job_submit(1), *second = job_submit(2);

	job_cancel(first);
	job_retire(second);
	return 0;
}
module_init(start);
