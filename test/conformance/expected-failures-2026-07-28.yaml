server:
  # maitre passes on no request for sampling or roots, which the protocol has deprecated. A server's roots are the config's.
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-multiple-input-requests
  - input-required-result-capability-check
  # These two checks want an error that names sampling as the capability that a tool misses.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  # It wants the question under the key that the fixture chose. maitre asks under a key of its own.
  - input-required-result-basic-elicitation
  # It sends an answer before any question. maitre takes an answer only with the ticket of a question that it has asked.
  - input-required-result-ignore-extra-params
