tool: tool.c lib/libparse.so
	$(CC) tool.c -Llib -lparse -o $@

lib/libparse.so: lib/parse.c
	$(CC) -shared -fPIC $< -o $@
