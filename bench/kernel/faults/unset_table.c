// object: struct codec table
#include "fault.h"

struct codec { int rate; int *table; long frames[4]; };

APART struct codec *codec_create(int rate)
{
	static int wide[4];
	struct codec *codec = kmalloc(sizeof(*codec), GFP_KERNEL); // cause

	codec->rate = rate;
	if (rate > 8000)
		codec->table = wide;
	return codec;
}

APART int codec_decode(struct codec *codec, int symbol)
{
	return codec->table[symbol] * codec->rate;
}

static int __init start(void)
{
	return codec_decode(codec_create(8000), 2);
}
module_init(start);
