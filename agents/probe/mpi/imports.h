/* All that the wrappers use of MPI. The references are weak, so that they load also where MPI is in
 * a local scope; the probe then fills them in. The linker refuses one that is not listed. */
#pragma once

#include <mpi.h>

#pragma weak MPI_F_STATUSES_IGNORE
#pragma weak MPI_F_STATUS_IGNORE
#pragma weak PMPI_Cart_shift
#pragma weak PMPI_Cartdim_get
#pragma weak PMPI_Comm_group
#pragma weak PMPI_Comm_rank
#pragma weak PMPI_Comm_remote_group
#pragma weak PMPI_Comm_test_inter
#pragma weak PMPI_Dist_graph_neighbors
#pragma weak PMPI_Dist_graph_neighbors_count
#pragma weak PMPI_File_f2c
#pragma weak PMPI_Graph_neighbors
#pragma weak PMPI_Graph_neighbors_count
#pragma weak PMPI_Group_free
#pragma weak PMPI_Group_rank
#pragma weak PMPI_Group_size
#pragma weak PMPI_Group_translate_ranks
#pragma weak PMPI_Initialized
#pragma weak PMPI_Irecv
#pragma weak PMPI_Query_thread
#pragma weak PMPI_Request_get_status
#pragma weak PMPI_Status_set_elements_x
#pragma weak PMPI_Test_cancelled
#pragma weak PMPI_Topo_test
#pragma weak PMPI_Type_get_envelope
#pragma weak PMPI_Type_size_x
#pragma weak PMPI_Waitall

#ifdef OPEN_MPI
#pragma weak PMPI_Comm_f2c
#pragma weak PMPI_Group_f2c
#pragma weak PMPI_Message_f2c
#pragma weak PMPI_Request_f2c
#pragma weak PMPI_Type_f2c
#pragma weak PMPI_Win_f2c
#pragma weak ompi_message_null
#pragma weak ompi_mpi_byte
#pragma weak ompi_mpi_comm_null
#pragma weak ompi_mpi_comm_self
#pragma weak ompi_mpi_comm_world
#pragma weak ompi_mpi_datatype_null
#pragma weak ompi_mpi_file_null
#pragma weak ompi_mpi_win_null
#pragma weak ompi_request_null
#endif
