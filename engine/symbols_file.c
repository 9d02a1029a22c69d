#include "engine/symbols_file.h"

#include "base/hash.h"
#include "base/table.h"
#include "engine/symbols_spans.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUG_ROOT "/usr/lib/debug"

struct opened {
    Elf *elf; /* NULL if there is none */
    int descriptor;
    struct stat status;
};

struct elf_file {
    struct opened main, debug;
    struct spans symbols; /* the values are their names */
    struct table by_name; /* the same spans, or AMBIGUOUS; filled on first use */
    bool fortran;
};

static char AMBIGUOUS;

/* Files */

static void close_elf(struct opened *opened)
{
    if (opened->elf) {
        elf_end(opened->elf);
        close(opened->descriptor);
    }
    opened->elf = NULL;
}

static struct opened open_elf(const char *path)
{
    struct opened opened = {.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (opened.descriptor < 0)
        return opened;
    if (fstat(opened.descriptor, &opened.status) == 0 && S_ISREG(opened.status.st_mode))
        opened.elf = elf_begin(opened.descriptor, ELF_C_READ_MMAP, NULL);
    if (!opened.elf)
        close(opened.descriptor);
    else if (elf_kind(opened.elf) != ELF_K_ELF)
        close_elf(&opened);
    return opened;
}

static bool has_changed(const struct opened *opened)
{
    struct stat now;
    return opened->elf &&
           (fstat(opened->descriptor, &now) < 0 || now.st_size != opened->status.st_size ||
            now.st_mtim.tv_sec != opened->status.st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != opened->status.st_mtim.tv_nsec);
}

static char *build_id_of(Elf *elf)
{
    const uint8_t *id;
    char *text = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(elf, (const void **)&id);
    for (ssize_t i = 0; i < length; i++)
        xappend(&text, "%02x", id[i]);
    return text;
}

static bool has_build_id(Elf *elf, const char *wanted)
{
    char *id = build_id_of(elf);
    bool same = id && strcasecmp(id, wanted) == 0;
    free(id);
    return same;
}

static Elf_Scn *section_named(Elf *elf, const char *wanted, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) < 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (name && header->sh_type != SHT_NOBITS && strcmp(name, wanted) == 0)
            return section;
    }
    return NULL;
}

/* The CRC-32 by which a debug link knows its file. */
static uint32_t checksum_of(Elf *elf)
{
    size_t size = 0;
    const uint8_t *bytes = (const uint8_t *)elf_rawfile(elf, &size);
    uint32_t sum = ~0U;
    for (size_t i = 0; i < size; i++) {
        sum ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (sum & 1 ? 0xedb88320U : 0);
    }
    return ~sum;
}

/* Looks where gdb does. libdwfl's own search is not used, because it may ask debuginfod servers. */
static struct opened open_debug_file(Elf *elf, const char *path)
{
    GElf_Word checksum = 0;
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
    char *id = build_id_of(elf);
    int folder = (int)(basename(path) - path);
    char *candidates[] = {
        id ? xprintf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", id, id + 2) : NULL,
        link ? xprintf("%.*s%s", folder, path, link) : NULL,
        link ? xprintf("%.*s.debug/%s", folder, path, link) : NULL,
        link ? xprintf(DEBUG_ROOT "%.*s%s", folder, path, link) : NULL,
    };
    struct opened debug = {0};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        GElf_Shdr header;
        if (candidates[i] && !debug.elf) {
            debug = open_elf(candidates[i]);
            if (debug.elf &&
                (!section_named(debug.elf, ".debug_info", &header) ||
                 !(id ? has_build_id(debug.elf, id) : checksum_of(debug.elf) == checksum)))
                close_elf(&debug);
        }
        free(candidates[i]);
    }
    free(id);
    return debug;
}

/* Symbols */

/* Of several names for one function, people know the exported one with the fewest underscores. */
static int rank_of(const GElf_Sym *symbol, const char *name)
{
    return (symbol->st_size ? 1000 : 0) + (GELF_ST_BIND(symbol->st_info) != STB_LOCAL ? 100 : 0) -
           (int)strspn(name, "_");
}

static bool index_symbols(struct elf_file *file, Elf *elf, const char *table)
{
    GElf_Shdr header;
    Elf_Scn *section = elf ? section_named(elf, table, &header) : NULL;
    if (!section)
        return false;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
        char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        int type = GELF_ST_TYPE(symbol.st_info);
        if (!name || !*name)
            continue;
        file->fortran |= strncmp(name, "_gfortran_", strlen("_gfortran_")) == 0;
        if (symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC))
            VEC_PUSH(file->symbols.list,
                     (struct span){symbol.st_value,
                                   symbol.st_value + (symbol.st_size ? symbol.st_size : 1), name,
                                   rank_of(&symbol, name)});
    }
    spans_sort(&file->symbols);
    return file->symbols.list.count > 0;
}

uint64_t elf_file_find(struct elf_file *file, const char *symbol)
{
    if (!file->by_name.entries.count) {
        VEC_EACH (span, file->symbols.list) {
            uint64_t key = hash_text(0, span->value);
            table_put(&file->by_name, key,
                      table_get(&file->by_name, key) ? &AMBIGUOUS : (void *)span);
        }
    }
    const void *found = table_get(&file->by_name, hash_text(0, symbol));
    return found && found != &AMBIGUOUS ? ((const struct span *)found)->start : 0;
}

/* Contents */

static bool read_at(const struct elf_file *file, uint64_t address, void *into, size_t size)
{
    size_t file_size = 0;
    const char *bytes = elf_rawfile(file->main.elf, &file_size);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->main.elf, i, &segment); i++) {
        uint64_t within = address - segment.p_vaddr, offset = segment.p_offset + within;
        if (segment.p_type == PT_LOAD && within < segment.p_filesz && offset < file_size &&
            size <= file_size - offset) {
            memcpy(into, bytes + offset, size);
            return true;
        }
    }
    return false;
}

static uint64_t unwind_index_address(const struct elf_file *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->main.elf, i, &segment); i++)
        if (segment.p_type == PT_GNU_EH_FRAME)
            return segment.p_vaddr;
    return 0;
}

/* The start of the function whose unwind entry covers the address, or 0; libdw gives only rows. The
 * index is sorted, and both it and the entries hold the 32-bit offsets that all linkers write. */
static uint64_t unwind_entry_start(const struct elf_file *file, uint64_t address, uint64_t *size)
{
    struct {
        uint8_t version, frame_encoding, count_encoding, table_encoding;
        uint32_t frame, count;
    } header;
    struct {
        int32_t start, entry;
    } row = {0}, found = {0};
    struct {
        uint32_t length, common;
        int32_t start;
        uint32_t size;
    } entry;
    uint64_t index = unwind_index_address(file);
    if (!index || !read_at(file, index, &header, sizeof header) ||
        header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return 0;
    for (uint64_t low = 0, high = header.count; low < high;) {
        uint64_t middle = (low + high) / 2;
        if (read_at(file, index + sizeof header + middle * sizeof row, &row, sizeof row) &&
            index + row.start <= address) {
            found = row;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    uint64_t start = index + found.start, at = index + found.entry;
    bool covers = found.entry && read_at(file, at, &entry, sizeof entry) &&
                  at + 8 + entry.start == start && address - start < entry.size;
    *size = covers ? entry.size : 0;
    return covers ? start : 0;
}

struct machine_function elf_file_function_at(const struct elf_file *file, uint64_t address)
{
    const struct span *span = spans_find(&file->symbols, address);
    if (span)
        return (struct machine_function){span->start, span->value, span->end - span->start};
    uint64_t size = 0, start = unwind_entry_start(file, address, &size);
    span = start ? spans_find(&file->symbols, start) : NULL; /* assembly often gives no size */
    return (struct machine_function){start, span && span->start == start ? span->value : NULL,
                                     size};
}

uint8_t *elf_file_code(const struct elf_file *file, struct machine_function function)
{
    GElf_Ehdr header;
    if (!function.size || function.size > (uint64_t)file->main.status.st_size ||
        !gelf_getehdr(file->main.elf, &header) || header.e_machine != EM_X86_64)
        return NULL;
    uint8_t *code = xcalloc(1, function.size);
    if (read_at(file, function.start, code, function.size))
        return code;
    free(code);
    return NULL;
}

bool elf_file_is_stub(const struct elf_file *file, uint64_t address)
{
    static const char *const SECTIONS[] = {".plt", ".plt.got", ".plt.sec", ".iplt"};
    GElf_Shdr header;
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++)
        if (section_named(file->main.elf, SECTIONS[i], &header) &&
            address - header.sh_addr < header.sh_size)
            return true;
    return false;
}

uint64_t elf_file_call_target(const struct elf_file *file, uint64_t last_byte)
{
    GElf_Ehdr header;
    uint8_t opcode;
    int32_t word;
    uint64_t target = 0;
    if (!gelf_getehdr(file->main.elf, &header) || !read_at(file, last_byte - 4, &opcode, 1) ||
        !read_at(file, last_byte - 3, &word, sizeof word))
        return 0;
    if (header.e_machine == EM_X86_64 && opcode == 0xe8)
        target = last_byte + 1 + word;
    else if (header.e_machine == EM_AARCH64 && (uint32_t)word >> 26 == 0x25) /* BL */
        target = last_byte - 3 + (int32_t)((uint32_t)word << 6) / 16;
    return target && elf_file_function_at(file, target).start == target &&
                   !elf_file_is_stub(file, target)
               ? target
               : 0;
}

/* The file as a whole */

struct elf_file *elf_file_open(struct binary binary)
{
    elf_version(EV_CURRENT);
    struct opened main = binary.path ? open_elf(binary.path) : (struct opened){0};
    if (main.elf && binary.build_id && !has_build_id(main.elf, binary.build_id))
        close_elf(&main);
    if (!main.elf)
        return NULL;
    struct elf_file *file = xcalloc(1, sizeof *file);
    GElf_Shdr header;
    file->main = main;
    if (!section_named(main.elf, ".debug_info", &header))
        file->debug = open_debug_file(main.elf, binary.path);
    if (!index_symbols(file, main.elf, ".symtab") &&
        !index_symbols(file, file->debug.elf, ".symtab"))
        index_symbols(file, main.elf, ".dynsym");
    return file;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    close_elf(&file->main);
    close_elf(&file->debug);
    VEC_FREE(file->symbols.list);
    table_free(&file->by_name);
    free(file);
}

bool elf_file_changed(const struct elf_file *file)
{
    return has_changed(&file->main) || has_changed(&file->debug);
}

Elf *elf_file_debug(const struct elf_file *file)
{
    return file->debug.elf ? file->debug.elf : file->main.elf;
}

bool elf_file_is_fortran(const struct elf_file *file)
{
    return file->fortran;
}
