FROM python:3.14-slim AS build
# Add ",faces" for dlib, which takes some minutes to compile.
ARG EXTRAS=heic,raw,chat,speech
RUN apt-get update && apt-get install --yes --no-install-recommends cmake g++ make
COPY . /source
RUN python -m venv /opt/inkling \
    && /opt/inkling/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[$EXTRAS]" \
    && find /opt/inkling -name 'shape_predictor_68_face_landmarks.dat' -delete

FROM python:3.14-slim
COPY --from=build /opt/inkling /opt/inkling
RUN useradd --uid 10001 --create-home inkling && install -d -o inkling /data /cache
USER inkling
ENV PATH=/opt/inkling/bin:$PATH INKLING_DATA=/data INKLING_CACHE=/cache NUMBA_CACHE_DIR=/cache/kernels \
    HF_HOME=/cache/huggingface
ENTRYPOINT ["inkling"]
CMD ["serve", "--host", "0.0.0.0"]
