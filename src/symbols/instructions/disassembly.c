#include "symbols/instructions/disassembly.h"

#include "arch/arch.h"
#include "base/error.h"
#include "base/file/file.h"
#include "base/os/thread.h"
#include "base/text.h"
#include "symbols/elf/arm_code.h"

#include <errno.h>
#include <fnmatch.h>
#include <gelf.h>
#include <sys/mman.h>

static void add_section(Elf *elf, Bytes contents, GElf_Shdr header)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = elf_newdata(section);
    if (!data)
        return;
    *data = (Elf_Data){.d_buf = (void *)contents.data,
                       .d_type = header.sh_type == SHT_SYMTAB ? ELF_T_SYM : ELF_T_BYTE,
                       .d_version = EV_CURRENT,
                       .d_size = contents.size,
                       .d_align = header.sh_addralign ?: 1};
    gelf_update_shdr(section, &header);
}

enum { TEXT_SECTION = 1, NAMES_SECTION };
static const char names[] = "\0.text\0$a\0$t\0$d";

/* Mapping symbols tell objdump where Arm's code is A32, Thumb or data. */
static GArray *mapping_symbols(const GArray *runs)
{
    static const u8 name_offsets[] = {[ARM_A32] = 7, [ARM_THUMB] = 10, [ARM_DATA] = 13};
    GArray *symbols = ARRAY_OF(Elf32_Sym);
    ARRAY_ADD(Elf32_Sym, symbols, .st_name = 0);
    FOR_EACH(ArmCodeRun, run, runs)
        ARRAY_ADD(Elf32_Sym, symbols, .st_name = name_offsets[run->kind],
                  .st_value = (u32)run->start, .st_shndx = TEXT_SECTION);
    return symbols;
}

static bool write_image(int fd, const Code *code, const GArray *symbols)
{
    Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
    GElf_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, code->class, code->byte_order},
        .e_type = ET_EXEC,
        .e_machine = code->machine,
        .e_version = EV_CURRENT,
        .e_flags = code->flags,
        .e_shstrndx = NAMES_SECTION};
    gelf_newehdr(elf, code->class);
    add_section(elf, bytes_view(code->bytes),
                (GElf_Shdr){.sh_name = 1,
                            .sh_type = SHT_PROGBITS,
                            .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                            .sh_addr = code->address});
    add_section(elf, bytes_of(names, sizeof names), (GElf_Shdr){.sh_type = SHT_STRTAB});
    if (symbols)
        add_section(elf, bytes_of(symbols->data, symbols->len * sizeof(Elf32_Sym)),
                    (GElf_Shdr){.sh_type = SHT_SYMTAB,
                                .sh_link = NAMES_SECTION,
                                .sh_info = symbols->len,
                                .sh_addralign = sizeof(u32),
                                .sh_entsize = sizeof(Elf32_Sym)});
    const bool is_written = gelf_update_ehdr(elf, &header) && elf_update(elf, ELF_C_WRITE) > 0;
    elf_end(elf);
    return is_written;
}

/* Without a file's attributes, binutils decodes every extension, and LLVM only the oldest set. */
static const char *extensions_option(const char *program, const Code *code)
{
    if (!strstr(program, "llvm-objdump"))
        return NULL;
    return code->machine == EM_ARM     ? "--triple=armv8a"
           : code->machine == EM_RISCV ? "--mattr=+m,+a,+f,+d,+c"
                                       : NULL;
}

static char *run_objdump(const Disassembler *disassembler, const Code *code, GError **error)
{
    const bool is_forced = disassembler->style && strstr(disassembler->style, "force-thumb");
    g_autoptr(GArray) symbols = code->arm_code && code->class == ELFCLASS32 && !is_forced
                                    ? mapping_symbols(code->arm_code)
                                    : NULL;
    auto_fd image = memfd_create("code", 0);
    if (image < 0 || !write_image(image, code, symbols))
        return fail_null(error, image < 0 ? error_kind(errno) : ERROR_SYSTEM,
                         "cannot hand its code to objdump: %s",
                         image < 0 ? g_strerror(errno) : elf_errmsg(-1));
    const char *program = disassembler->objdump ?: "objdump", *style = disassembler->style;
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", image);
    const char *words[] = {program,
                           extensions_option(program, code) ?: "-d",
                           "-d",
                           "-z",
                           "--no-show-raw-insn",
                           path,
                           style ? "-M" : NULL,
                           style,
                           NULL};
    g_autofree char *text = NULL, *complaint = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)words, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, thread_allow_signals,
                      NULL, &text, &complaint, &status, NULL))
        return fail_null(error, ERROR_NOT_FOUND,
                         "cannot run %s (install binutils, or give --objdump)", program);
    if (status)
        return fail_null(error, ERROR_SYSTEM,
                         "%s failed: %s (for another processor's code, install binutils-multiarch, "
                         "or give --objdump)",
                         program, g_strdelimit(g_strstrip(complaint), "\n", ' '));
    return g_steal_pointer(&text);
}

static size_t match_length(const char *text, const char *const *words)
{
    for (; words && *words; words++)
        if (g_str_has_prefix(text, *words))
            return strlen(*words);
    return 0;
}

static Flow flow_of(const Assembly *assembly, const char *text)
{
    for (size_t length; (length = match_length(text, assembly->prefixes));)
        text += length + strspn(text + length, " ");
    /* objdump pads some mnemonics. */
    const int length = (int)strcspn(text, " ");
    const char *operands = text + length + strspn(text + length, " ");
    g_autofree char *plain =
        g_strdup_printf("%.*s%s%s", length, text, *operands ? " " : "", operands);
    return fnmatch(assembly->returns, plain, FNM_EXTMATCH) == 0 ? FLOW_RETURN
           : fnmatch(assembly->calls, plain, FNM_EXTMATCH) == 0 ? FLOW_CALL
           : fnmatch(assembly->jumps, plain, FNM_EXTMATCH) == 0 ? FLOW_JUMP
                                                                : FLOW_ON;
}

/* Returns the last operand's value if it is a bare address, and removes any "0x", as objdump would
 * if it had a name for it. */
static u64 take_address(char *text, bool had_name)
{
    char *word = text + strlen(text), *end = NULL;
    while (word > text && word[-1] != ' ' && word[-1] != ',')
        word--;
    const bool has_prefix = g_str_has_prefix(word, "0x");
    const u64 address = has_prefix || had_name ? g_ascii_strtoull(word, &end, 16) : 0;
    if (!address || *end)
        return 0;
    if (has_prefix)
        memmove(word, word + 2, strlen(word + 2) + 1);
    return address;
}

static Disassembled parse_instruction(const Arch *arch, char *text, Arena *arena)
{
    Disassembled instruction = {0};
    char *own_name = strstr(text, " <.text") ?: strstr(text, " <$");
    if (own_name)
        *own_name = '\0';
    g_strdelimit(g_strstrip(text), "\t", ' ');
    if (arch) {
        const Assembly *assembly = &arch->assembly;
        char *comment = strstr(text, assembly->comment);
        instruction.flow = flow_of(assembly, text);
        if (comment && !assembly->comment_has_address && instruction.flow)
            *comment = '\0'; /* it only lists the condition's aliases */
        if (instruction.flow || (comment && assembly->comment_has_address))
            instruction.reference = take_address(g_strchomp(text), own_name);
    }
    instruction.text = text_printable(arena, text);
    return instruction;
}

GArray *disassemble(const Disassembler *disassembler, const Code *code, Arena *arena,
                    GError **error)
{
    if (code->machine == EM_ARM && !code->arm_code && !disassembler->style)
        return fail_null(error, ERROR_UNSUPPORTED,
                         "it may be Arm or Thumb code (give -M force-thumb, or -M "
                         "no-force-thumb)");
    g_autofree char *text = run_objdump(disassembler, code, error);
    if (!text)
        return NULL;
    g_autoptr(GArray) instructions = ARRAY_OF(Disassembled);
    u64 least = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        char *end;
        const u64 address = g_ascii_strtoull(line, &end, 16), offset = address - code->address;
        if (end == line || *end != ':' || offset < least || offset >= g_bytes_get_size(code->bytes))
            continue;
        Disassembled instruction =
            parse_instruction(arch_of_machine(code->machine), end + 1, arena);
        instruction.address = address;
        g_array_append_val(instructions, instruction);
        least = offset + 1;
    }
    return instructions->len ? g_steal_pointer(&instructions)
                             : fail_null(error, ERROR_SYSTEM, "objdump printed no instructions");
}
