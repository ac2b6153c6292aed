server:
  # maitre passes on no request for sampling or roots, which the protocol has deprecated. A server's roots are the config's.
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-multiple-input-requests
  - input-required-result-capability-check
