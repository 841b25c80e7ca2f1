#include "symbols/elf/implied_sections.h"

#include "symbols/elf/eh_frame.h"

typedef struct {
    u64 values[DT_NUM]; /* by tag */
    u64 gnu_hash;
} DynamicTable;

/* The section ends with its segment at the latest. Returns its index, or 0 if it is not loaded. */
static u32 add(ElfFile *file, const char *name, GElf_Shdr header)
{
    const Bytes rest = header.sh_addr ? elf_file_bytes_at(file, header.sh_addr) : (Bytes){0};
    if (!rest.size)
        return 0;
    header.sh_flags |= SHF_ALLOC;
    header.sh_offset = (u64)(rest.data - bytes_view(file->bytes).data);
    header.sh_size = MIN(header.sh_size, rest.size);
    ARRAY_ADD(ElfSection, file->sections, .name = name, .header = header);
    return file->sections->len - 1;
}

static DynamicTable read_dynamic_table(const ElfFile *file, Bytes bytes)
{
    DynamicTable table = {0};
    const size_t word = elf_file_word_size(file);
    Cursor in = cursor_over(bytes, file->swap);
    for (u64 tag; (tag = cursor_unsigned(&in, word)) != DT_NULL;) {
        const u64 value = cursor_unsigned(&in, word);
        if (tag < DT_NUM)
            table.values[tag] = value;
        else if (tag == DT_GNU_HASH)
            table.gnu_hash = value;
    }
    return table;
}

/* The last symbol is at the end of the chain that starts last. */
static u64 count_by_gnu_hash(const ElfFile *file, Cursor in)
{
    const u32 bucket_count = cursor_u32(&in), first_hashed = cursor_u32(&in);
    const u64 filter_words = cursor_u32(&in);
    cursor_skip(&in, sizeof(u32) + filter_words * elf_file_word_size(file));
    u64 last = 0;
    for (Cursor buckets = cursor_split(&in, (u64)bucket_count * sizeof(u32));
         cursor_left(&buckets);) {
        const u32 first = cursor_u32(&buckets);
        last = MAX(last, first);
    }
    if (last < first_hashed)
        return first_hashed;
    cursor_skip(&in, (last - first_hashed) * sizeof(u32));
    while (cursor_left(&in) && !(cursor_u32(&in) & 1))
        last++;
    return last + 1;
}

/* Only a hash table gives the number of dynamic symbols. */
static u64 count_symbols(const ElfFile *file, const DynamicTable *table)
{
    Cursor in =
        cursor_over(elf_file_bytes_at(file, table->gnu_hash ?: table->values[DT_HASH]), file->swap);
    if (table->gnu_hash)
        return count_by_gnu_hash(file, in);
    cursor_u32(&in); /* the count of buckets */
    return table->values[DT_HASH] ? cursor_u32(&in) : 0;
}

static void add_dynamic(ElfFile *file, Bytes bytes)
{
    const DynamicTable table = read_dynamic_table(file, bytes);
    const u64 *values = table.values;
    const u32 names =
        add(file, ".dynstr",
            (GElf_Shdr){
                .sh_type = SHT_STRTAB, .sh_addr = values[DT_STRTAB], .sh_size = values[DT_STRSZ]});
    add(file, ".dynsym",
        (GElf_Shdr){.sh_type = SHT_DYNSYM,
                    .sh_addr = values[DT_SYMTAB],
                    .sh_size =
                        gelf_fsize(file->elf, ELF_T_SYM, count_symbols(file, &table), EV_CURRENT),
                    .sh_link = names});
    add(file, ".rela.dyn",
        (GElf_Shdr){.sh_type = SHT_RELA, .sh_addr = values[DT_RELA], .sh_size = values[DT_RELASZ]});
}

static void add_segment(ElfFile *file, const GElf_Phdr *segment)
{
    const Bytes content = elf_file_slice(file, segment->p_offset, segment->p_filesz);
    GElf_Shdr header = {.sh_type = segment->p_type == PT_NOTE ? SHT_NOTE : SHT_PROGBITS,
                        .sh_flags = SHF_ALLOC,
                        .sh_addr = segment->p_vaddr,
                        .sh_offset = segment->p_offset,
                        .sh_size = segment->p_filesz};
    switch (segment->p_type) {
    case PT_LOAD:
        header.sh_flags |= segment->p_flags & PF_X ? SHF_EXECINSTR : 0;
        ARRAY_ADD(ElfSection, file->sections, .name = segment->p_flags & PF_X ? ".text" : ".data",
                  .header = header);
        break;
    case PT_NOTE:
        add(file, ".note", header);
        break;
    case PT_DYNAMIC:
        add_dynamic(file, content);
        break;
    case PT_GNU_EH_FRAME:
        header.sh_addr = eh_frame_address(file, content, segment->p_vaddr);
        header.sh_size = UINT64_MAX; /* a terminator marks its end */
        add(file, ".eh_frame", header);
        break;
    default:
        break;
    }
}

void implied_sections_add(ElfFile *file)
{
    file->has_implied_sections = true;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        add_segment(file, &segment);
}
