// Package bullmq tests the cutover command as it is shipped, beside real BullMQ
// and against a real Redis. Its tests are behind the build tag sdks.
package bullmq
