package dump

import (
	"fmt"
	"strings"
)

const largestLog = 1 << 28

// log gives the kernel's messages, each with its task or CPU where the kernel keeps that.
func (k *kernel) log() string {
	if k.symbol("prb") == 0 {
		return k.oldLog()
	}
	const stateShift, committed, finalised, idMask, isCPU = 62, 1, 2, 1<<62 - 1, 1 << 31
	ring := word(k, k.symbol("prb"))
	descriptors, data := ring+k.offset("printk_ringbuffer.desc_ring"), ring+k.offset("printk_ringbuffer.text_data_ring")
	count, sizeBits := uint64(1)<<min(number(k, descriptors+k.offset("prb_desc_ring.count_bits"), 4), 23), min(number(k, data+k.offset("prb_data_ring.size_bits"), 4), 28)
	first, infos, texts := word(k, descriptors+k.offset("prb_desc_ring.descs")), word(k, descriptors+k.offset("prb_desc_ring.infos")), word(k, data+k.offset("prb_data_ring.data"))
	head, tail := word(k, descriptors+k.offset("prb_desc_ring.head_id")), word(k, descriptors+k.offset("prb_desc_ring.tail_id"))
	var log strings.Builder
	for i := uint64(0); i <= min((head-tail)&idMask, count-1) && log.Len() < largestLog; i++ {
		descriptor, info := first+(tail+i)%count*k.number("SIZE(prb_desc)"), infos+(tail+i)%count*k.number("SIZE(printk_info)")
		place := descriptor + k.offset("prb_desc.text_blk_lpos")
		begin, next := word(k, place+k.offset("prb_data_blk_lpos.begin")), word(k, place+k.offset("prb_data_blk_lpos.next"))
		if state := word(k, descriptor+k.offset("prb_desc.state_var")) >> stateShift; state != committed && state != finalised {
			continue
		}
		// A text that would not fit at the ring's end is at its start. Each follows its id, and one with no text has an odd place.
		if begin>>sizeBits != (next-1)>>sizeBits {
			begin = 0
		}
		message := make([]byte, number(k, info+k.offset("printk_info.text_len"), 2)*(1-next%2))
		if !k.read(texts+begin%(1<<sizeBits)+8, message) {
			continue
		}
		caller := number(k, info+k.offset("printk_info.caller_id"), 4)
		tag := fmt.Sprintf("[%c%d] ", map[bool]rune{true: 'C', false: 'T'}[caller&isCPU != 0], caller&^isCPU)
		log.WriteString(tag + strings.ReplaceAll(string(message), "\n", "\n"+tag) + "\n")
	}
	return log.String()
}

// oldLog reads the records of a kernel before 5.10.
func (k *kernel) oldLog() string {
	var log strings.Builder
	buffer, end := word(k, k.symbol("log_buf")), number(k, k.symbol("log_next_idx"), 4)
	for at, wraps := number(k, k.symbol("log_first_idx"), 4), 0; at != end && wraps < 2 && log.Len() < largestLog; {
		size := number(k, buffer+at+k.offset("printk_log.len"), 2)
		if size == 0 {
			at, wraps = 0, wraps+1
			continue
		}
		log.WriteString(text(k, buffer+at+k.number("SIZE(printk_log)"), int(number(k, buffer+at+k.offset("printk_log.text_len"), 2))) + "\n")
		at += size
	}
	return log.String()
}
