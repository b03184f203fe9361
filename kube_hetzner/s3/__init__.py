"""The client for S3 buckets, which the gate and the command use from the machine that they run on."""
