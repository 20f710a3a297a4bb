CFLAGS ?= -O2 -Wall -Wextra

notes: main.o buffer.o store.o alloc.o
	$(CC) $(LDFLAGS) -o $@ $^

main.o buffer.o store.o alloc.o: notes.h

clean:
	rm -f notes *.o

.PHONY: clean
