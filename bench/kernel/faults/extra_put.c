// object: struct image ops
#include "fault.h"

struct image;
struct image_ops { int (*width)(struct image *); };
struct image { refcount_t users; int pixels[9]; const struct image_ops *ops; };

static int fixed_width(struct image *image) { return 640; }
static const struct image_ops fixed_ops = { fixed_width };

APART void image_put(struct image *image)
{
	if (refcount_dec_and_test(&image->users))
		kfree(image);
}

APART int image_check(struct image *image)
{
	if (image->pixels[0] == 0) {
		image_put(image); // cause
		return -EINVAL;
	}
	return 0;
}

APART int image_draw(struct image *image)
{
	return image->ops->width(image) + 1;
}

static int __init start(void)
{
	struct image *image = kzalloc(sizeof(*image), GFP_KERNEL);

	refcount_set(&image->users, 1);
	image->ops = &fixed_ops;
	if (image_check(image))
		pr_info("the image is blank\n");
	return image_draw(image);
}
module_init(start);
