"""What scorepipe is measured against. Each is a script: JOB INPUT OUTPUT."""
