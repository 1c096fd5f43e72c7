int main(void) {
  for (run_number = 0; runs[run_number].calls; run_number++) {
    run = &runs[run_number];
    call_number = 0;
    g0 = g1 = 0;
    make_run();
  }
  printf("ok\n");
  return 0;
}
