"""Small models on the CPU: rankers of passages, a reader that finds an answer in one, a checker of claims.

`service` is what runs use. `cache` names a model's folder, which `prepare` fills by way of `convert`.
`runtime` is the child process and `process` its handle. Only `prepare`, `convert` and `runtime`
import the large libraries, and they run in processes of their own.
"""
