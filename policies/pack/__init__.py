"""The policy pack as Pulumi runs it: a gRPC server for the engine's analyzer protocol."""
