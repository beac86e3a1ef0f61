from earmark.transcripts import read_file


def written(folder, name, content):
    (path := folder / name).write_bytes(content.encode())
    return path


def read_calls(path, options):
    return [call for _, call in read_file(path, options).calls]
