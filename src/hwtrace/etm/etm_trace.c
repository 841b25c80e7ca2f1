#include "hwtrace/etm/etm_trace.h"

enum { MOST_REGISTERS = 256 };

typedef struct {
    GPtrArray *trees; /* by unit; each is made on first use */
    ElementSink sink;
    bool is_stopped;
} Decoders;

static bool load_opencsd(Opencsd *functions, GError **error)
{
    void *library = library_load(OPENCSD_LIBRARY);
    if (!(library OPENCSD_FUNCTIONS(AND_LIBRARY_FINDS)))
        return fail(error, ERROR_UNSUPPORTED,
                    "decoding CoreSight needs " OPENCSD_LIBRARY " (install OpenCSD)");
    /* All its decoders log to one place, which has no lock. */
    functions->ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, false);
    return true;
}

static unsigned register_count(u64 magic)
{
    return magic == ETM3_MAGIC   ? ETM3_REGISTERS
           : magic == ETM4_MAGIC ? ETM4_REGISTERS
           : magic == ETE_MAGIC  ? ETE_REGISTERS
                                 : 0;
}

static bool read_units(const AuxIndex *index, GArray *units)
{
    const bool has_counts = aux_index_info(index, ETM_INFO_VERSION) > 0;
    size_t at = ETM_INFO_WORDS;
    for (u32 left = (u32)aux_index_info(index, ETM_INFO_TYPE_AND_CPUS); left; left--) {
        TraceUnit unit = {.magic = aux_index_info(index, at + ETM_BLOCK_MAGIC),
                          .cpu = (i32)aux_index_info(index, at + ETM_BLOCK_CPU)};
        const unsigned known = register_count(unit.magic);
        const u64 count = has_counts ? aux_index_info(index, at + ETM_BLOCK_COUNT) : known;
        at += has_counts ? ETM_BLOCK_WORDS : ETM_BLOCK_COUNT;
        if (!known || count < known || count > MOST_REGISTERS || at + count > index->info->len)
            return false;
        for (unsigned i = 0; i < known; i++)
            unit.registers[i] = (u32)aux_index_info(index, at + i);
        unit.has_clock =
            unit.magic != ETM3_MAGIC && count > known && aux_index_info(index, at + known) == 1;
        g_array_append_val(units, unit);
        at += count;
    }
    return units->len;
}

static void *open_trace(const FormatOptions *options, TraceTraits *traits, GError **error)
{
    enum { TRCCONFIGR_TIMESTAMPS = 1 << 11 };
    const AuxIndex *index = options->index;
    g_autoptr(GArray) units = ARRAY_OF(TraceUnit);
    Opencsd opencsd;
    if (!read_units(index, units))
        return fail_null(error, ERROR_DAMAGED, "the description of its trace units is damaged");
    if (!load_opencsd(&opencsd, error))
        return NULL;
    EtmTrace *trace = g_new(EtmTrace, 1);
    *trace = (EtmTrace){.opencsd = opencsd,
                        .index = index,
                        .units = g_steal_pointer(&units),
                        .uses_clock = options->uses_clock && index->context.rate.multiplier,
                        .workers = g_ptr_array_new(),
                        .lock = PTHREAD_MUTEX_INITIALIZER};
    FOR_EACH(TraceUnit, unit, trace->units)
        trace->uses_clock &=
            unit->has_clock && unit->registers[ETM4_TRCCONFIGR] & TRCCONFIGR_TIMESTAMPS;
    for (unsigned i = 0; i <= options->workers; i++) {
        Decoders *decoders = g_new0(Decoders, 1);
        decoders->trees = g_ptr_array_new();
        g_ptr_array_set_size(decoders->trees, (int)trace->units->len);
        g_ptr_array_add(trace->workers, decoders);
    }
    *traits = (TraceTraits){.pmu_type = aux_index_info(index, ETM_INFO_TYPE_AND_CPUS) >> 32,
                            .rate = trace->uses_clock ? index->context.rate : (TickRate){0},
                            .has_fine_clock = trace->uses_clock};
    return trace;
}

static void free_trace(void *state)
{
    EtmTrace *trace = state;
    FOR_EACH_POINTER(Decoders, decoders, trace->workers) {
        FOR_EACH_POINTER(void, tree, decoders->trees)
            if (tree)
                trace->opencsd.ocsd_destroy_dcd_tree(tree);
        g_ptr_array_unref(decoders->trees);
        g_free(decoders);
    }
    g_ptr_array_unref(trace->workers);
    g_array_unref(trace->units);
    g_free(trace);
}

static ocsd_datapath_resp_t take_element(const void *context, ocsd_trc_index_t offset,
                                         G_GNUC_UNUSED u8 id,
                                         const ocsd_generic_trace_elem *element)
{
    Decoders *decoders = (Decoders *)context;
    decoders->is_stopped =
        decoders->is_stopped || !decoders->sink.take(decoders->sink.context, element, (u32)offset);
    return decoders->is_stopped ? OCSD_RESP_WAIT : OCSD_RESP_CONT;
}

static u32 read_code(const void *context, ocsd_vaddr_t address,
                     G_GNUC_UNUSED ocsd_mem_space_acc_t space, u32 size, u8 *buffer)
{
    TraceFlow *flow = ((const Decoders *)context)->sink.flow;
    const Bytes code = flow ? flow_code_at(flow, address) : (Bytes){0};
    size = (u32)MIN(size, code.size);
    if (size)
        memcpy(buffer, code.data, size);
    return size;
}

static ocsd_err_t add_decoder(const Opencsd *opencsd, dcd_tree_handle_t tree, const TraceUnit *unit)
{
    const u32 *of = unit->registers;
    const ocsd_etmv3_cfg etm3 = {.reg_idr = of[ETM3_ETMIDR],
                                 .reg_ctrl = of[ETM3_ETMCR],
                                 .reg_ccer = of[ETM3_ETMCCER],
                                 .arch_ver = ARCH_V7,
                                 .core_prof = profile_CortexA};
    const ocsd_etmv4_cfg etm4 = {.reg_idr0 = of[ETM4_TRCIDR0],
                                 .reg_idr1 = of[ETM4_TRCIDR1],
                                 .reg_idr2 = of[ETM4_TRCIDR2],
                                 .reg_idr8 = of[ETM4_TRCIDR8],
                                 .reg_configr = of[ETM4_TRCCONFIGR],
                                 .arch_ver = ARCH_AA64,
                                 .core_prof = profile_CortexA};
    const ocsd_ete_cfg ete = {.reg_idr0 = etm4.reg_idr0,
                              .reg_idr1 = etm4.reg_idr1,
                              .reg_idr2 = etm4.reg_idr2,
                              .reg_idr8 = etm4.reg_idr8,
                              .reg_devarch = of[ETE_TRCDEVARCH],
                              .reg_configr = etm4.reg_configr,
                              .arch_ver = ARCH_AA64,
                              .core_prof = profile_CortexA};
    /* PTM has ETMv3's registers, and 3 as the major version in ETMIDR. */
    const char *name = unit->magic == ETE_MAGIC        ? OCSD_BUILTIN_DCD_ETE
                       : unit->magic == ETM4_MAGIC     ? OCSD_BUILTIN_DCD_ETMV4I
                       : (etm3.reg_idr >> 8 & 15) == 3 ? OCSD_BUILTIN_DCD_PTM
                                                       : OCSD_BUILTIN_DCD_ETMV3;
    const void *config = unit->magic == ETE_MAGIC    ? (const void *)&ete
                         : unit->magic == ETM4_MAGIC ? (const void *)&etm4
                                                     : (const void *)&etm3;
    return opencsd->ocsd_dt_create_decoder(tree, name, OCSD_CREATE_FLG_FULL_DECODER, config,
                                           &(u8){0});
}

static dcd_tree_handle_t make_tree(EtmTrace *trace, Decoders *decoders, const TraceUnit *unit)
{
    LOCK_SCOPE(&trace->lock);
    const Opencsd *opencsd = &trace->opencsd;
    dcd_tree_handle_t tree = opencsd->ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
    if (tree && (add_decoder(opencsd, tree, unit) ||
                 opencsd->ocsd_dt_set_gen_elem_outfn(tree, take_element, decoders) ||
                 opencsd->ocsd_dt_add_callback_mem_acc(tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY,
                                                       read_code, decoders)))
        g_clear_pointer(&tree, opencsd->ocsd_destroy_dcd_tree);
    return tree;
}

bool etm_trace_run(EtmTrace *trace, unsigned worker, u32 unit, Bytes bytes, ElementSink sink)
{
    Decoders *decoders = trace->workers->pdata[worker];
    dcd_tree_handle_t tree = decoders->trees->pdata[unit] =
        decoders->trees->pdata[unit] ?: make_tree(trace, decoders, etm_unit(trace, unit));
    if (!tree)
        return false;
    const Opencsd *opencsd = &trace->opencsd;
    decoders->sink = sink;
    decoders->is_stopped = true;
    opencsd->ocsd_dt_process_data(tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
    decoders->is_stopped = false;
    ocsd_datapath_resp_t response = opencsd->ocsd_dt_process_data(
        tree, OCSD_OP_DATA, 0, (u32)bytes.size, bytes.data, &(u32){0});
    if (OCSD_DATA_RESP_IS_CONT(response))
        response = opencsd->ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
    return decoders->is_stopped || !OCSD_DATA_RESP_IS_FATAL(response);
}

u32 etm_measure(G_GNUC_UNUSED void *trace, G_GNUC_UNUSED unsigned worker, Bytes code,
                InstructionSet isa, u32 count, u8 *sizes)
{
    enum { FIRST_WIDE_THUMB = 0xe8 }; /* in the high byte of the first halfword */
    u32 done = 0;
    for (size_t at = 0; done < count && at + 2 <= code.size; at += sizes[done++])
        sizes[done] = isa == ISA_THUMB && code.data[at + 1] < FIRST_WIDE_THUMB ? 2 : 4;
    return done;
}

const TraceFormat coresight_format = {.open = open_trace,
                                      .free = free_trace,
                                      .cut = etm_cut,
                                      .decode = etm_decode,
                                      .measure = etm_measure};
