version: v2
lint:
  use: [STANDARD]
  # Plan and Transfer take the same request, and Transfer and Upload give the same events.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME]
  # These names are xGT's.
  ignore: [xgt]
