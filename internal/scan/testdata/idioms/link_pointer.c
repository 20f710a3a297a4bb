// A node is unlinked through a pointer to the pointer that leads to it.
#include <stdlib.h>

struct node { struct node *next; int key; };

static void push(struct node **head, int key) {
    struct node *node = malloc(sizeof *node);
    if (!node) abort();
    *node = (struct node){ *head, key };
    *head = node;
}

int good(int n) {
    struct node *head = NULL;
    push(&head, 1);
    push(&head, n);
    for (struct node **link = &head; *link;) {
        struct node *node = *link;
        *link = node->next;
        free(node);
    }
    return 0;
}

int bad(int n) {
    struct node *head = NULL;
    push(&head, 1);
    push(&head, n);
    for (struct node **link = &head; *link;) {
        struct node *node = *link;
        free(node);
        *link = node->next; // want: use-after-free
    }
    return 0;
}
