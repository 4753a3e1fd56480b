"""What is wrong with an application's set-up, what it wastes, and how to fix each.

`examine` looks at one request, where its content is, and returns symptoms that hold none. A `Doctor` takes the
symptoms of many requests, and keeps the findings.
"""
