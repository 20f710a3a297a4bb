# docker compose run --rm fuzz     builds the harness, and fuzzes it for a minute
# docker compose run --rm shell    gives a shell with memward
x-memward: &memward
  build: ../..
  volumes: [".:/work"]
  network_mode: none

services:
  compile:
    <<: *memward
    command: cc --fuzz -O1 harness.c -o harness

  fuzz:
    <<: *memward
    depends_on:
      compile: {condition: service_completed_successfully}
    command: fuzz -p ./harness -s seeds -o out
    environment:
      DURATION_MINUTES: "1"
      NUM_THREADS: "2"
      TIMEOUT: "1"
      MUTATOR_TYPE: AFL
      ENERGY_SCHEDULER_TYPE: COVERAGE_BASED
      SEED_SORTER_TYPE: HEURISTIC

  shell:
    <<: *memward
    profiles: [shell]
    entrypoint: bash
    stdin_open: true
    tty: true
