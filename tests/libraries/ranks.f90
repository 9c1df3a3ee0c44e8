! Rank 1 computes while the others wait.
program ranks
  use mpi_f08
  implicit none
  integer :: rank
  real :: start, now

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call cpu_time(start)
  now = start
  do while (rank == 1 .and. now < start + 0.5)
    call cpu_time(now)
  end do
  call MPI_Barrier(MPI_COMM_WORLD) ! barrier
  call MPI_Finalize()
end program
