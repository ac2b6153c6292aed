server:
  # maitre offers servers no sampling, which the protocol has deprecated, so it has none to pass on.
  - tools-call-sampling
