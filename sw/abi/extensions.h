/* The library's functions that mpi.h does not declare, but that a face has to translate. */

/* A handle as an integer, which is no error code and so an MPI_Fint here */
MATCHWIRE_CALL(MPI_Fint, MPI_Comm_c2f, (MPI_Comm handle))
MATCHWIRE_CALL(MPI_Comm, MPI_Comm_f2c, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Comm_toint, (MPI_Comm handle))
MATCHWIRE_CALL(MPI_Comm, MPI_Comm_fromint, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Type_c2f, (MPI_Datatype handle))
MATCHWIRE_CALL(MPI_Datatype, MPI_Type_f2c, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Type_toint, (MPI_Datatype handle))
MATCHWIRE_CALL(MPI_Datatype, MPI_Type_fromint, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Errhandler_c2f, (MPI_Errhandler handle))
MATCHWIRE_CALL(MPI_Errhandler, MPI_Errhandler_f2c, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Errhandler_toint, (MPI_Errhandler handle))
MATCHWIRE_CALL(MPI_Errhandler, MPI_Errhandler_fromint, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_File_toint, (MPI_File handle))
MATCHWIRE_CALL(MPI_File, MPI_File_fromint, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Group_c2f, (MPI_Group handle))
MATCHWIRE_CALL(MPI_Group, MPI_Group_f2c, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Group_toint, (MPI_Group handle))
MATCHWIRE_CALL(MPI_Group, MPI_Group_fromint, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Info_c2f, (MPI_Info handle))
MATCHWIRE_CALL(MPI_Info, MPI_Info_f2c, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Info_toint, (MPI_Info handle))
MATCHWIRE_CALL(MPI_Info, MPI_Info_fromint, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Message_c2f, (MPI_Message handle))
MATCHWIRE_CALL(MPI_Message, MPI_Message_f2c, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Message_toint, (MPI_Message handle))
MATCHWIRE_CALL(MPI_Message, MPI_Message_fromint, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Op_c2f, (MPI_Op handle))
MATCHWIRE_CALL(MPI_Op, MPI_Op_f2c, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Op_toint, (MPI_Op handle))
MATCHWIRE_CALL(MPI_Op, MPI_Op_fromint, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Request_c2f, (MPI_Request handle))
MATCHWIRE_CALL(MPI_Request, MPI_Request_f2c, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Request_toint, (MPI_Request handle))
MATCHWIRE_CALL(MPI_Request, MPI_Request_fromint, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Session_c2f, (MPI_Session handle))
MATCHWIRE_CALL(MPI_Session, MPI_Session_f2c, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Session_toint, (MPI_Session handle))
MATCHWIRE_CALL(MPI_Session, MPI_Session_fromint, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Win_c2f, (MPI_Win handle))
MATCHWIRE_CALL(MPI_Win, MPI_Win_f2c, (MPI_Fint handle))
MATCHWIRE_CALL(MPI_Fint, MPI_Win_toint, (MPI_Win handle))
MATCHWIRE_CALL(MPI_Win, MPI_Win_fromint, (MPI_Fint handle))

/* MPI 5 */
MATCHWIRE_CALL(int, MPI_Abi_get_fortran_booleans, (int logical_size, void *logical_true,
    void *logical_false, int *is_set))
MATCHWIRE_CALL(int, MPI_Abi_get_fortran_info, (MPI_Info *info))
MATCHWIRE_CALL(int, MPI_Abi_get_info, (MPI_Info *info))
MATCHWIRE_CALL(int, MPI_Abi_get_version, (int *abi_major, int *abi_minor))
MATCHWIRE_CALL(int, MPI_Abi_set_fortran_booleans, (int logical_size, void *logical_true,
    void *logical_false))
MATCHWIRE_CALL(int, MPI_Abi_set_fortran_info, (MPI_Info info))

/* For the Fortran bindings */
MATCHWIRE_CALL(int, MPII_Comm_get_attr, (MPI_Comm object, int keyval, MPI_Aint *value, int *flag,
    int form))
MATCHWIRE_CALL(int, MPII_Comm_set_attr, (MPI_Comm object, int keyval, MPI_Aint value, int form))
MATCHWIRE_CALL(int, MPII_Type_get_attr, (MPI_Datatype object, int keyval, MPI_Aint *value, int *flag,
    int form))
MATCHWIRE_CALL(int, MPII_Type_set_attr, (MPI_Datatype object, int keyval, MPI_Aint value, int form))
MATCHWIRE_CALL(int, MPII_Win_get_attr, (MPI_Win object, int keyval, MPI_Aint *value, int *flag,
    int form))
MATCHWIRE_CALL(int, MPII_Win_set_attr, (MPI_Win object, int keyval, MPI_Aint value, int form))
MATCHWIRE_CALL(int, MPII_Grequest_set_lang_f77, (MPI_Request request))

/* Whether buffers may be on a GPU */
MATCHWIRE_CALL(MPI_Fint, MPIX_Query_cuda_support, (void))
MATCHWIRE_CALL(MPI_Fint, MPIX_Query_hip_support, (void))
MATCHWIRE_CALL(MPI_Fint, MPIX_Query_rocm_support, (void))
MATCHWIRE_CALL(MPI_Fint, MPIX_Query_ze_support, (void))

/* Packet handlers */
MATCHWIRE_CALL(int, MPIX_Handler_free, (int *handler))
MATCHWIRE_CALL(int, MPIX_Handler_load, (const char *path, int *handler))
MATCHWIRE_CALL(int, MPIX_Irecv_handled, (void *buf, int count, MPI_Datatype datatype, int source,
    int tag, MPI_Comm comm, int handler, const void *arguments, int argument_bytes,
    MPI_Request *request))
