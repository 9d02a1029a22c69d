-- The classes of the data model, from the table `objects`. This script runs after any migration, so a
-- new attribute of the library needs its column here, and a migration even if that is empty.

DROP VIEW IF EXISTS Run;
CREATE VIEW Run AS
SELECT run,
       json_extract(attributes, '$.core_time') AS core_time,
       json_extract(attributes, '$.wall_time') AS wall_time,
       json_extract(attributes, '$.cores') AS cores,
       json_extract(attributes, '$.first_cores') AS first_cores,
       json_extract(attributes, '$.size_count') AS size_count,
       json_extract(attributes, '$.allocated_cpus') AS allocated_cpus,
       json_extract(attributes, '$.threads_per_core') AS threads_per_core,
       json_extract(attributes, '$.allocated_nodes') AS allocated_nodes,
       json_extract(attributes, '$.allocated_memory') AS allocated_memory,
       json_extract(attributes, '$.memory_cpus') AS memory_cpus,
       json_extract(attributes, '$.has_gpus') AS has_gpus,
       json_extract(attributes, '$.has_finished') AS has_finished,
       json_extract(attributes, '$.hit_time_limit') AS hit_time_limit,
       json_extract(attributes, '$.node_memory') AS node_memory,
       json_extract(attributes, '$.used_cores') AS used_cores,
       json_extract(attributes, '$.used_tasks') AS used_tasks,
       json_extract(attributes, '$.used_nodes') AS used_nodes,
       json_extract(attributes, '$.used_time') AS used_time,
       json_extract(attributes, '$.used_memory') AS used_memory
FROM objects WHERE class = 'Run';

DROP VIEW IF EXISTS Step;
CREATE VIEW Step AS
SELECT run, step,
       json_extract(attributes, '$.core_time') AS core_time
FROM objects WHERE class = 'Step';

DROP VIEW IF EXISTS Process;
CREATE VIEW Process AS
SELECT run, step,
       json_extract(attributes, '$.rank') AS rank,
       json_extract(attributes, '$.lifetime') AS lifetime,
       json_extract(attributes, '$.threads') AS threads,
       json_extract(attributes, '$.mpi_time') AS mpi_time,
       json_extract(attributes, '$.setup_time') AS setup_time,
       json_extract(attributes, '$.destinations') AS destinations,
       json_extract(attributes, '$.sources') AS sources,
       json_extract(attributes, '$.io_time') AS io_time,
       json_extract(attributes, '$.unsampled_time') AS unsampled_time,
       json_extract(attributes, '$.team') AS team,
       json_extract(attributes, '$.region_time') AS region_time,
       json_extract(attributes, '$.team_time') AS team_time,
       json_extract(attributes, '$.thread_wait_time') AS thread_wait_time,
       json_extract(attributes, '$.lock_wait_time') AS lock_wait_time,
       json_extract(attributes, '$.runtime_time') AS runtime_time,
       json_extract(attributes, '$.serial_time') AS serial_time,
       json_extract(attributes, '$.helper_time') AS helper_time,
       json_extract(attributes, '$.cpu_time') AS cpu_time,
       json_extract(attributes, '$.queued_time') AS queued_time,
       json_extract(attributes, '$.sleep_time') AS sleep_time,
       json_extract(attributes, '$.binding_threads') AS binding_threads,
       json_extract(attributes, '$.binding_cpus') AS binding_cpus,
       json_extract(attributes, '$.binding_cores') AS binding_cores,
       json_extract(attributes, '$.node_threads') AS node_threads,
       json_extract(attributes, '$.node_cpus') AS node_cpus,
       json_extract(attributes, '$.node_cores') AS node_cores,
       json_extract(attributes, '$.cpu_quota') AS cpu_quota,
       json_extract(attributes, '$.page_faults') AS page_faults,
       json_extract(attributes, '$.repeated_faults') AS repeated_faults,
       json_extract(attributes, '$.fault_time') AS fault_time,
       json_extract(attributes, '$.peak_memory') AS peak_memory,
       json_extract(attributes, '$.memory_growth') AS memory_growth,
       json_extract(attributes, '$.growth_time') AS growth_time,
       json_extract(attributes, '$.growth_steadiness') AS growth_steadiness,
       json_extract(attributes, '$.host') AS host,
       json_extract(attributes, '$.total_cycles') AS total_cycles,
       json_extract(attributes, '$.total_instructions') AS total_instructions,
       json_extract(attributes, '$.total_cache_misses') AS total_cache_misses,
       json_extract(attributes, '$.total_operations') AS total_operations,
       json_extract(attributes, '$.counted_time') AS counted_time,
       json_extract(attributes, '$.eztrace_mpi_time') AS eztrace_mpi_time,
       json_extract(attributes, '$.eztrace_waiting') AS eztrace_waiting
FROM objects WHERE class = 'Process';

DROP VIEW IF EXISTS MpiSite_ranks;
CREATE VIEW MpiSite_ranks AS
SELECT run, step, place, rank,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.call') AS call,
       json_extract(attributes, '$.kind') AS kind,
       json_extract(attributes, '$.calls') AS calls,
       json_extract(attributes, '$.time') AS time,
       json_extract(attributes, '$.time_in_team') AS time_in_team,
       json_extract(attributes, '$.team_idle_time') AS team_idle_time,
       json_extract(attributes, '$.transfers') AS transfers,
       json_extract(attributes, '$.bytes') AS bytes,
       json_extract(attributes, '$.bytes_opposite') AS bytes_opposite,
       json_extract(attributes, '$.bytes_sent') AS bytes_sent,
       json_extract(attributes, '$.bytes_delivered') AS bytes_delivered,
       json_extract(attributes, '$.failed_polls') AS failed_polls,
       json_extract(attributes, '$.polling_time') AS polling_time,
       json_extract(attributes, '$.late_sender') AS late_sender,
       json_extract(attributes, '$.wrong_order') AS wrong_order,
       json_extract(attributes, '$.late_receiver') AS late_receiver,
       json_extract(attributes, '$.barrier_wait') AS barrier_wait,
       json_extract(attributes, '$.finalize_wait') AS finalize_wait,
       json_extract(attributes, '$.collective_wait') AS collective_wait,
       json_extract(attributes, '$.late_root') AS late_root,
       json_extract(attributes, '$.early_reduce') AS early_reduce,
       json_extract(attributes, '$.early_scan') AS early_scan,
       json_extract(attributes, '$.polling_wait') AS polling_wait,
       json_extract(attributes, '$.waiting') AS waiting,
       json_extract(attributes, '$.transferring') AS transferring,
       json_extract(attributes, '$.latency') AS latency,
       json_extract(attributes, '$.fence_wait') AS fence_wait,
       json_extract(attributes, '$.epoch_wait') AS epoch_wait,
       json_extract(attributes, '$.window_lock_wait') AS window_lock_wait,
       json_extract(attributes, '$.collective_io_wait') AS collective_io_wait,
       json_extract(attributes, '$.pace') AS pace,
       json_extract(attributes, '$.first_pace') AS first_pace,
       json_extract(attributes, '$.doubling_factor') AS doubling_factor
FROM objects WHERE class = 'MpiSite' AND rank IS NOT NULL;

DROP VIEW IF EXISTS MpiSite;
CREATE VIEW MpiSite AS
SELECT run, step, place,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.call') AS call,
       json_extract(attributes, '$.kind') AS kind,
       json_extract(attributes, '$.calls') AS calls,
       json_extract(attributes, '$.time') AS time,
       json_extract(attributes, '$.time_in_team') AS time_in_team,
       json_extract(attributes, '$.team_idle_time') AS team_idle_time,
       json_extract(attributes, '$.transfers') AS transfers,
       json_extract(attributes, '$.bytes') AS bytes,
       json_extract(attributes, '$.bytes_opposite') AS bytes_opposite,
       json_extract(attributes, '$.bytes_sent') AS bytes_sent,
       json_extract(attributes, '$.bytes_delivered') AS bytes_delivered,
       json_extract(attributes, '$.failed_polls') AS failed_polls,
       json_extract(attributes, '$.polling_time') AS polling_time,
       json_extract(attributes, '$.late_sender') AS late_sender,
       json_extract(attributes, '$.wrong_order') AS wrong_order,
       json_extract(attributes, '$.late_receiver') AS late_receiver,
       json_extract(attributes, '$.barrier_wait') AS barrier_wait,
       json_extract(attributes, '$.finalize_wait') AS finalize_wait,
       json_extract(attributes, '$.collective_wait') AS collective_wait,
       json_extract(attributes, '$.late_root') AS late_root,
       json_extract(attributes, '$.early_reduce') AS early_reduce,
       json_extract(attributes, '$.early_scan') AS early_scan,
       json_extract(attributes, '$.polling_wait') AS polling_wait,
       json_extract(attributes, '$.waiting') AS waiting,
       json_extract(attributes, '$.transferring') AS transferring,
       json_extract(attributes, '$.latency') AS latency,
       json_extract(attributes, '$.fence_wait') AS fence_wait,
       json_extract(attributes, '$.epoch_wait') AS epoch_wait,
       json_extract(attributes, '$.window_lock_wait') AS window_lock_wait,
       json_extract(attributes, '$.collective_io_wait') AS collective_io_wait,
       json_extract(attributes, '$.pace') AS pace,
       json_extract(attributes, '$.first_pace') AS first_pace,
       json_extract(attributes, '$.doubling_factor') AS doubling_factor
FROM objects WHERE class = 'MpiSite' AND rank IS NULL;

DROP VIEW IF EXISTS Function_ranks;
CREATE VIEW Function_ranks AS
SELECT run, step, place, rank,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.time') AS time,
       json_extract(attributes, '$.blocked_time') AS blocked_time,
       json_extract(attributes, '$.samples') AS samples,
       json_extract(attributes, '$.library') AS library,
       json_extract(attributes, '$.library_time') AS library_time,
       json_extract(attributes, '$.serial_time') AS serial_time,
       json_extract(attributes, '$.repeated_faults') AS repeated_faults,
       json_extract(attributes, '$.fault_time') AS fault_time,
       json_extract(attributes, '$.memory_touched') AS memory_touched,
       json_extract(attributes, '$.allocation_time') AS allocation_time,
       json_extract(attributes, '$.allocator_visits') AS allocator_visits,
       json_extract(attributes, '$.unoptimised_time') AS unoptimised_time,
       json_extract(attributes, '$.cycles') AS cycles,
       json_extract(attributes, '$.instructions') AS instructions,
       json_extract(attributes, '$.cache_misses') AS cache_misses,
       json_extract(attributes, '$.branch_misses') AS branch_misses,
       json_extract(attributes, '$.instruction_cache_misses') AS instruction_cache_misses,
       json_extract(attributes, '$.tlb_misses') AS tlb_misses,
       json_extract(attributes, '$.calls') AS calls,
       json_extract(attributes, '$.straight_length') AS straight_length,
       json_extract(attributes, '$.time_with_calls') AS time_with_calls,
       json_extract(attributes, '$.perf_time') AS perf_time,
       json_extract(attributes, '$.perf_kernel_time') AS perf_kernel_time,
       json_extract(attributes, '$.pace') AS pace,
       json_extract(attributes, '$.first_pace') AS first_pace,
       json_extract(attributes, '$.doubling_factor') AS doubling_factor
FROM objects WHERE class = 'Function' AND rank IS NOT NULL;

DROP VIEW IF EXISTS Function;
CREATE VIEW Function AS
SELECT run, step, place,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.time') AS time,
       json_extract(attributes, '$.blocked_time') AS blocked_time,
       json_extract(attributes, '$.samples') AS samples,
       json_extract(attributes, '$.library') AS library,
       json_extract(attributes, '$.library_time') AS library_time,
       json_extract(attributes, '$.serial_time') AS serial_time,
       json_extract(attributes, '$.repeated_faults') AS repeated_faults,
       json_extract(attributes, '$.fault_time') AS fault_time,
       json_extract(attributes, '$.memory_touched') AS memory_touched,
       json_extract(attributes, '$.allocation_time') AS allocation_time,
       json_extract(attributes, '$.allocator_visits') AS allocator_visits,
       json_extract(attributes, '$.unoptimised_time') AS unoptimised_time,
       json_extract(attributes, '$.cycles') AS cycles,
       json_extract(attributes, '$.instructions') AS instructions,
       json_extract(attributes, '$.cache_misses') AS cache_misses,
       json_extract(attributes, '$.branch_misses') AS branch_misses,
       json_extract(attributes, '$.instruction_cache_misses') AS instruction_cache_misses,
       json_extract(attributes, '$.tlb_misses') AS tlb_misses,
       json_extract(attributes, '$.calls') AS calls,
       json_extract(attributes, '$.straight_length') AS straight_length,
       json_extract(attributes, '$.time_with_calls') AS time_with_calls,
       json_extract(attributes, '$.perf_time') AS perf_time,
       json_extract(attributes, '$.perf_kernel_time') AS perf_kernel_time,
       json_extract(attributes, '$.pace') AS pace,
       json_extract(attributes, '$.first_pace') AS first_pace,
       json_extract(attributes, '$.doubling_factor') AS doubling_factor
FROM objects WHERE class = 'Function' AND rank IS NULL;

DROP VIEW IF EXISTS Line;
CREATE VIEW Line AS
SELECT run, step, place,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.time') AS time,
       json_extract(attributes, '$.blocked_time') AS blocked_time,
       json_extract(attributes, '$.samples') AS samples,
       json_extract(attributes, '$.serial_time') AS serial_time,
       json_extract(attributes, '$.repeated_faults') AS repeated_faults,
       json_extract(attributes, '$.fault_time') AS fault_time,
       json_extract(attributes, '$.memory_touched') AS memory_touched,
       json_extract(attributes, '$.allocation_time') AS allocation_time,
       json_extract(attributes, '$.allocator_visits') AS allocator_visits,
       json_extract(attributes, '$.unoptimised_time') AS unoptimised_time,
       json_extract(attributes, '$.cycles') AS cycles,
       json_extract(attributes, '$.instructions') AS instructions,
       json_extract(attributes, '$.cache_misses') AS cache_misses,
       json_extract(attributes, '$.branch_misses') AS branch_misses,
       json_extract(attributes, '$.instruction_cache_misses') AS instruction_cache_misses,
       json_extract(attributes, '$.tlb_misses') AS tlb_misses
FROM objects WHERE class = 'Line' AND rank IS NULL;

DROP VIEW IF EXISTS IoSite_ranks;
CREATE VIEW IoSite_ranks AS
SELECT run, step, place, rank,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.call') AS call,
       json_extract(attributes, '$.operation') AS operation,
       json_extract(attributes, '$.is_collective') AS is_collective,
       json_extract(attributes, '$.main_file') AS main_file,
       json_extract(attributes, '$.calls') AS calls,
       json_extract(attributes, '$.time') AS time,
       json_extract(attributes, '$.bytes') AS bytes,
       json_extract(attributes, '$.small_calls') AS small_calls,
       json_extract(attributes, '$.small_time') AS small_time,
       json_extract(attributes, '$.small_bytes') AS small_bytes,
       json_extract(attributes, '$.syncs') AS syncs,
       json_extract(attributes, '$.sync_time') AS sync_time,
       json_extract(attributes, '$.witnessed_time') AS witnessed_time,
       json_extract(attributes, '$.awaited_time') AS awaited_time
FROM objects WHERE class = 'IoSite' AND rank IS NOT NULL;

DROP VIEW IF EXISTS IoSite;
CREATE VIEW IoSite AS
SELECT run, step, place,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.call') AS call,
       json_extract(attributes, '$.operation') AS operation,
       json_extract(attributes, '$.is_collective') AS is_collective,
       json_extract(attributes, '$.main_file') AS main_file,
       json_extract(attributes, '$.calls') AS calls,
       json_extract(attributes, '$.time') AS time,
       json_extract(attributes, '$.bytes') AS bytes,
       json_extract(attributes, '$.small_calls') AS small_calls,
       json_extract(attributes, '$.small_time') AS small_time,
       json_extract(attributes, '$.small_bytes') AS small_bytes,
       json_extract(attributes, '$.syncs') AS syncs,
       json_extract(attributes, '$.sync_time') AS sync_time,
       json_extract(attributes, '$.witnessed_time') AS witnessed_time,
       json_extract(attributes, '$.awaited_time') AS awaited_time
FROM objects WHERE class = 'IoSite' AND rank IS NULL;

DROP VIEW IF EXISTS File_ranks;
CREATE VIEW File_ranks AS
SELECT run, step, place, rank,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.name') AS name,
       json_extract(attributes, '$.calls') AS calls,
       json_extract(attributes, '$.time') AS time,
       json_extract(attributes, '$.bytes_read') AS bytes_read,
       json_extract(attributes, '$.bytes_written') AS bytes_written,
       json_extract(attributes, '$.opens') AS opens,
       json_extract(attributes, '$.metadata_calls') AS metadata_calls,
       json_extract(attributes, '$.syncs') AS syncs
FROM objects WHERE class = 'File' AND rank IS NOT NULL;

DROP VIEW IF EXISTS File;
CREATE VIEW File AS
SELECT run, step, place,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.name') AS name,
       json_extract(attributes, '$.calls') AS calls,
       json_extract(attributes, '$.time') AS time,
       json_extract(attributes, '$.bytes_read') AS bytes_read,
       json_extract(attributes, '$.bytes_written') AS bytes_written,
       json_extract(attributes, '$.opens') AS opens,
       json_extract(attributes, '$.metadata_calls') AS metadata_calls,
       json_extract(attributes, '$.syncs') AS syncs
FROM objects WHERE class = 'File' AND rank IS NULL;

DROP VIEW IF EXISTS ThreadSite_ranks;
CREATE VIEW ThreadSite_ranks AS
SELECT run, step, place, rank,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.call') AS call,
       json_extract(attributes, '$.construct') AS construct,
       json_extract(attributes, '$.calls') AS calls,
       json_extract(attributes, '$.time') AS time,
       json_extract(attributes, '$.work_time') AS work_time,
       json_extract(attributes, '$.wait_time') AS wait_time,
       json_extract(attributes, '$.imbalance_time') AS imbalance_time,
       json_extract(attributes, '$.overhead_time') AS overhead_time
FROM objects WHERE class = 'ThreadSite' AND rank IS NOT NULL;

DROP VIEW IF EXISTS ThreadSite;
CREATE VIEW ThreadSite AS
SELECT run, step, place,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.call') AS call,
       json_extract(attributes, '$.construct') AS construct,
       json_extract(attributes, '$.calls') AS calls,
       json_extract(attributes, '$.time') AS time,
       json_extract(attributes, '$.work_time') AS work_time,
       json_extract(attributes, '$.wait_time') AS wait_time,
       json_extract(attributes, '$.imbalance_time') AS imbalance_time,
       json_extract(attributes, '$.overhead_time') AS overhead_time
FROM objects WHERE class = 'ThreadSite' AND rank IS NULL;

DROP VIEW IF EXISTS Counted_ranks;
CREATE VIEW Counted_ranks AS
SELECT run, step, place, rank,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.is_focus') AS is_focus,
       json_extract(attributes, '$.entries') AS entries,
       json_extract(attributes, '$.time') AS time
FROM objects WHERE class = 'Counted' AND rank IS NOT NULL;

DROP VIEW IF EXISTS Counted;
CREATE VIEW Counted AS
SELECT run, step, place,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.is_focus') AS is_focus,
       json_extract(attributes, '$.entries') AS entries,
       json_extract(attributes, '$.time') AS time
FROM objects WHERE class = 'Counted' AND rank IS NULL;

DROP VIEW IF EXISTS Thread_ranks;
CREATE VIEW Thread_ranks AS
SELECT run, step, place, rank,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.name') AS name,
       json_extract(attributes, '$.time') AS time
FROM objects WHERE class = 'Thread' AND rank IS NOT NULL;

DROP VIEW IF EXISTS Thread;
CREATE VIEW Thread AS
SELECT run, step, place,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.name') AS name,
       json_extract(attributes, '$.time') AS time
FROM objects WHERE class = 'Thread' AND rank IS NULL;

DROP VIEW IF EXISTS Node;
CREATE VIEW Node AS
SELECT run, step, place,
       json_extract(attributes, '$.name') AS name,
       json_extract(attributes, '$.rank_count') AS rank_count,
       json_extract(attributes, '$.computing') AS computing,
       json_extract(attributes, '$.least_computing') AS least_computing,
       json_extract(attributes, '$.clock_error') AS clock_error
FROM objects WHERE class = 'Node' AND rank IS NULL;

DROP VIEW IF EXISTS Loop_ranks;
CREATE VIEW Loop_ranks AS
SELECT run, step, place, rank,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.time') AS time,
       json_extract(attributes, '$.noise') AS noise,
       json_extract(attributes, '$.iteration_time') AS iteration_time,
       json_extract(attributes, '$.burst') AS burst,
       json_extract(attributes, '$.cache_line') AS cache_line,
       json_extract(attributes, '$.memory_only') AS memory_only,
       json_extract(attributes, '$.arithmetic_only') AS arithmetic_only,
       json_extract(attributes, '$.control_only') AS control_only,
       json_extract(attributes, '$.in_l1') AS in_l1,
       json_extract(attributes, '$.without_divides') AS without_divides,
       json_extract(attributes, '$.without_chains') AS without_chains,
       json_extract(attributes, '$.predictable') AS predictable,
       json_extract(attributes, '$.beside_thread') AS beside_thread,
       json_extract(attributes, '$.scalar_operations') AS scalar_operations,
       json_extract(attributes, '$.vector_operations') AS vector_operations,
       json_extract(attributes, '$.inner_branches') AS inner_branches,
       json_extract(attributes, '$.chasing_loads') AS chasing_loads,
       json_extract(attributes, '$.sums') AS sums,
       json_extract(attributes, '$.remark') AS remark
FROM objects WHERE class = 'Loop' AND rank IS NOT NULL;

DROP VIEW IF EXISTS Loop;
CREATE VIEW Loop AS
SELECT run, step, place,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.time') AS time,
       json_extract(attributes, '$.noise') AS noise,
       json_extract(attributes, '$.iteration_time') AS iteration_time,
       json_extract(attributes, '$.burst') AS burst,
       json_extract(attributes, '$.cache_line') AS cache_line,
       json_extract(attributes, '$.memory_only') AS memory_only,
       json_extract(attributes, '$.arithmetic_only') AS arithmetic_only,
       json_extract(attributes, '$.control_only') AS control_only,
       json_extract(attributes, '$.in_l1') AS in_l1,
       json_extract(attributes, '$.without_divides') AS without_divides,
       json_extract(attributes, '$.without_chains') AS without_chains,
       json_extract(attributes, '$.predictable') AS predictable,
       json_extract(attributes, '$.beside_thread') AS beside_thread,
       json_extract(attributes, '$.scalar_operations') AS scalar_operations,
       json_extract(attributes, '$.vector_operations') AS vector_operations,
       json_extract(attributes, '$.inner_branches') AS inner_branches,
       json_extract(attributes, '$.chasing_loads') AS chasing_loads,
       json_extract(attributes, '$.sums') AS sums,
       json_extract(attributes, '$.remark') AS remark
FROM objects WHERE class = 'Loop' AND rank IS NULL;

DROP VIEW IF EXISTS Access_ranks;
CREATE VIEW Access_ranks AS
SELECT run, step, place, rank,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.variable') AS variable,
       json_extract(attributes, '$.hits') AS hits,
       json_extract(attributes, '$.cold_misses') AS cold_misses,
       json_extract(attributes, '$.capacity_misses') AS capacity_misses,
       json_extract(attributes, '$.conflict_misses') AS conflict_misses,
       json_extract(attributes, '$.later_conflict_misses') AS later_conflict_misses,
       json_extract(attributes, '$.last_level_misses') AS last_level_misses,
       json_extract(attributes, '$.shared_accesses') AS shared_accesses,
       json_extract(attributes, '$.width') AS width,
       json_extract(attributes, '$.stride') AS stride,
       json_extract(attributes, '$.reuse_distance') AS reuse_distance,
       json_extract(attributes, '$.in_l1') AS in_l1
FROM objects WHERE class = 'Access' AND rank IS NOT NULL;

DROP VIEW IF EXISTS Access;
CREATE VIEW Access AS
SELECT run, step, place,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.variable') AS variable,
       json_extract(attributes, '$.hits') AS hits,
       json_extract(attributes, '$.cold_misses') AS cold_misses,
       json_extract(attributes, '$.capacity_misses') AS capacity_misses,
       json_extract(attributes, '$.conflict_misses') AS conflict_misses,
       json_extract(attributes, '$.later_conflict_misses') AS later_conflict_misses,
       json_extract(attributes, '$.last_level_misses') AS last_level_misses,
       json_extract(attributes, '$.shared_accesses') AS shared_accesses,
       json_extract(attributes, '$.width') AS width,
       json_extract(attributes, '$.stride') AS stride,
       json_extract(attributes, '$.reuse_distance') AS reuse_distance,
       json_extract(attributes, '$.in_l1') AS in_l1
FROM objects WHERE class = 'Access' AND rank IS NULL;

DROP VIEW IF EXISTS Operation_ranks;
CREATE VIEW Operation_ranks AS
SELECT run, step, place, rank,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.divides') AS divides,
       json_extract(attributes, '$.chained') AS chained,
       json_extract(attributes, '$.mispredictions') AS mispredictions
FROM objects WHERE class = 'Operation' AND rank IS NOT NULL;

DROP VIEW IF EXISTS Operation;
CREATE VIEW Operation AS
SELECT run, step, place,
       json_extract(attributes, '$.function') AS function,
       json_extract(attributes, '$.file') AS file,
       json_extract(attributes, '$.line') AS line,
       json_extract(attributes, '$.divides') AS divides,
       json_extract(attributes, '$.chained') AS chained,
       json_extract(attributes, '$.mispredictions') AS mispredictions
FROM objects WHERE class = 'Operation' AND rank IS NULL;
