/* Turns a list of parameter names from mpi_calls.def into declarations. */
#pragma once

#ifdef LARGE_COUNTS
#define C_count MPI_Count
#define C_displs const MPI_Aint *
#define C_unit MPI_Aint
#else
#define C_count int
#define C_displs const int *
#define C_unit int
#endif
#define C_rcount C_count
#define C_tcount C_count
#define C_counts const C_count *
#define C_rcounts C_counts
#define C_rdispls C_displs
#define C_sendbuf const void *
#define C_buf void *
#define C_dest int
#define C_source int
#define C_root int
#define C_tag int
#define C_rtag int
#define C_code int
#define C_key int
#define C_offsets const MPI_Aint *
#define C_roffsets const MPI_Aint *
#define C_flag int *
#define C_which int *
#define C_done int *
#define C_indices int *
#define C_type MPI_Datatype
#define C_rtype MPI_Datatype
#define C_types const MPI_Datatype *
#define C_rtypes const MPI_Datatype *
#define C_op MPI_Op
#define C_info MPI_Info
#define C_group MPI_Group
#define C_comm MPI_Comm
#define C_bridge MPI_Comm
#define C_made MPI_Comm *
#define C_handle MPI_Request
#define C_request MPI_Request *
#define C_requests MPI_Request *
#define C_message MPI_Message *
#define C_status MPI_Status *
#define C_statuses MPI_Status *
#define C_compared const void *
#define C_base void *
#define C_size MPI_Aint
#define C_at MPI_Aint
#define C_ttype MPI_Datatype
#define C_win MPI_Win
#define C_window MPI_Win *
#define C_fh MPI_File
#define C_file MPI_File *
#define C_path const char *
#define C_position MPI_Offset
#define C_extent MPI_Offset *
#define C_parts int
#define C_part int
#define C_last int
#define C_each MPI_Count
#define C_list const int *
#define C_handles const MPI_Request *
#define C_detached C_count *
#define C_session session_handle
#define C_handler MPI_Errhandler
#define C_rgroup MPI_Group
#define C_words char **
#define C_lines char ***
#define C_infos const MPI_Info *
#define C_port const char *
#define C_answer char *

#define SPREAD_OUT(...) __VA_ARGS__

/* Applies DECLARE, which each language defines, to up to thirteen names. */
#define DECLARE_ALL(...)                                                                           \
    FOURTEENTH(__VA_ARGS__, D13, D12, D11, D10, D9, D8, D7, D6, D5, D4, D3, D2, DECLARE, )         \
    (__VA_ARGS__)
#define FOURTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, ...) n
#define D2(name, ...) DECLARE(name), DECLARE(__VA_ARGS__)
#define D3(name, ...) DECLARE(name), D2(__VA_ARGS__)
#define D4(name, ...) DECLARE(name), D3(__VA_ARGS__)
#define D5(name, ...) DECLARE(name), D4(__VA_ARGS__)
#define D6(name, ...) DECLARE(name), D5(__VA_ARGS__)
#define D7(name, ...) DECLARE(name), D6(__VA_ARGS__)
#define D8(name, ...) DECLARE(name), D7(__VA_ARGS__)
#define D9(name, ...) DECLARE(name), D8(__VA_ARGS__)
#define D10(name, ...) DECLARE(name), D9(__VA_ARGS__)
#define D11(name, ...) DECLARE(name), D10(__VA_ARGS__)
#define D12(name, ...) DECLARE(name), D11(__VA_ARGS__)
#define D13(name, ...) DECLARE(name), D12(__VA_ARGS__)
