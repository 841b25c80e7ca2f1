/* Each function touches the fields that its comment lists, and no others. It is never run. */
#define KEPT __attribute__((noinline))
#define ITEM_OF(at) ((struct item *)((char *)(at) - __builtin_offsetof(struct item, link)))
#ifdef __x86_64__
#define GENERAL_REGISTERS \
    "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"
#else
#define GENERAL_REGISTERS "x0"
#endif

struct stats {
    int hits, misses;
};

typedef struct node {
    struct node *next;
    struct stats stats;
    long value;
    struct table *table;
} node_t;

struct link {
    struct link *next, *previous;
};

struct table {
    long count;
    long slots[12];
    struct stats by_kind[4];
    node_t *(*lookup)(long);
    struct link items;
};

struct item {
    long key, weight;
    struct link link;
};

typedef struct {
    unsigned small : 3, other : 5;
    union {
        long number;
        int half;
    };
} Packed;

struct buffer {
    long length;
    long words[];
};

struct tallies {
    int by_byte[128], by_letter[26];
};

struct table table;
node_t nodes[100];
struct stats shared_stats;
volatile long sink;
int ticks;

KEPT void escape(void *pointer)
{
    __asm__ volatile("" : : "r"(pointer) : "memory");
}

/* struct node (next), struct node (value) */
KEPT long chase(node_t *node)
{
    long sum = 0;
    for (; node; node = node->next)
        sum += node->value;
    return sum;
}

/* struct node (next), struct node (table), struct table (count) */
KEPT long follow(node_t *node)
{
    return node->next->next->table->count;
}

/* struct node (stats.misses) */
KEPT int step_through(node_t *all, int count)
{
    int sum = 1;
    for (int i = 0; i < count; i++)
        sum ^= all[i].stats.misses * sum;
    return sum;
}

/* struct node (value) */
KEPT long index_pointer(node_t *all, int i)
{
    return all[i].value;
}

/* struct table (slots[]), struct table (by_kind[].misses) */
KEPT long index_member(struct table *from, long i, long kind)
{
    return from->slots[i] + from->by_kind[kind].misses;
}

/* struct table (count), struct table (slots[]) */
KEPT long top_of_stack(struct table *from)
{
    return from->slots[from->count - 1];
}

/* struct tallies (by_byte[]) */
KEPT int counting_down(volatile struct tallies *tallies)
{
    int sum = 1;
    for (int i = 127; i >= 0; i--)
        sum ^= tallies->by_byte[i] * sum;
    return sum;
}

/* struct node (stats.hits), struct table (slots[]), struct stats (misses) */
KEPT long globals(long i)
{
    return nodes[i].stats.hits + table.slots[i] + shared_stats.misses;
}

/* struct item (weight) */
KEPT void on_stack(long weight)
{
    struct item item;
    item.weight = weight;
    escape(&item);
}

/* struct item (key) */
KEPT void on_aligned_stack(long key)
{
    struct item item __attribute__((aligned(64)));
    item.key = key;
    escape(&item);
}

/* struct node (value) */
KEPT long in_large_frame(void)
{
    node_t many[200];
    escape(many);
    escape(many);
    return many[3].value;
}

/* struct node (next) */
KEPT node_t *after(node_t *node)
{
    escape(node);
    return node->next;
}

/* struct node (stats.hits) */
KEPT int from_call(node_t *node)
{
    return after(node)->stats.hits;
}

/* struct table (lookup), struct node (value) */
KEPT long from_indirect_call(struct table *from)
{
    return from->lookup(1)->value;
}

/* struct node (value) */
KEPT long either(node_t *a, node_t *b, int which)
{
    return (which ? a : b)->value;
}

/* struct item (weight) */
KEPT long container(struct link *link)
{
    struct item *item = ITEM_OF(link);
    __asm__("" : "+r"(item));
    return item->weight;
}

/* Packed (half) */
KEPT int in_union(Packed *packed)
{
    return packed->half;
}

/* Packed ({small|other}) */
KEPT int bit_field(Packed *packed)
{
    return packed->other;
}

/* struct buffer (words[]) */
KEPT long flexible(struct buffer *buffer, long i)
{
    return buffer->words[i] + buffer->words[5];
}

/* struct node (value), struct node (stats.hits), struct node (stats.misses), struct node (next) */
KEPT long dispatch(node_t *node, int kind)
{
    switch (kind) {
    case 0:
        return node->value;
    case 1:
        return node->stats.hits;
    case 2:
        return node->stats.misses;
    case 3:
        return node->next->value + 1;
    case 4:
        return sink;
    case 5:
        return node->next->stats.hits * 3;
    default:
        return 0;
    }
}

/* struct node (next), struct node (value) */
KEPT long spilled(node_t *node)
{
    return node
        ->next[({
            __asm__ volatile("" : : : GENERAL_REGISTERS);
            0;
        })]
        .value;
}

/* struct table (items.next), struct item (link.next), struct item (key) */
KEPT long through_list(struct table *from)
{
    long sum = 0;
    for (struct item *item = ITEM_OF(from->items.next); &item->link != &from->items;
         item = ITEM_OF(item->link.next))
        sum += item->key;
    return sum;
}

/* int (variable ticks) */
KEPT int scalar_variable(void)
{
    return ticks;
}

/* double */
KEPT double scalars(const double *all, long i)
{
    return all[i] + all[3];
}

/* The rest have no type that the code proves. */

/* (unknown: void pointer) */
KEPT long opaque(void *pointer)
{
    return ((node_t *)pointer)->value;
}

/* (unknown: cast) */
KEPT long beyond(struct link *link)
{
    return ITEM_OF(link)->weight;
}

/* (unknown: cast) */
KEPT long bytes_as_node(char *bytes)
{
    return ((node_t *)bytes)->value;
}

/* (unknown: computed offset) */
KEPT long at_offset(node_t *node, long offset)
{
    return *(long *)((char *)node + offset);
}

/* (unknown: ambiguous) */
KEPT long one_or_another(node_t *node, struct item *item, int which)
{
    return *(volatile long *)(which ? (void *)node : (void *)item);
}
