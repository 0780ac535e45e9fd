#include "go_asm.h"
#include "textflag.h"

#define SYS_write	1
#define SYS_gettid	186
#define SI_CODE		8
#define SI_PID		16
#define SI_TKILL	-6
#define UC_SIGMASK	296

// The kernel calls handler(DI signal, SI siginfo, DX ucontext) on the signal
// stack, and restores every register afterwards. See handlerState.
TEXT handler<>(SB), NOSPLIT|NOFRAME, $0
	LEAQ	·handlerData(SB), R12
	LEAL	-1(DI), R13
	MOVL	SI_CODE(SI), AX
	CMPL	AX, $0
	JGT	kernel
	MOVL	SI_PID(SI), BX
	CMPL	BX, handlerState_pid(R12)
	JNE	report
	CMPL	AX, $SI_TKILL
	JEQ	own
	ORL	$const_fromSelf, R13
	JMP	report

kernel:
	MOVQ	$const_faultSignals, AX
	BTQ	R13, AX
	JCS	chain
	ORL	$const_fromKernel, R13

report:
	MOVB	R13, -8(SP)
	MOVL	handlerState_pipe(R12), DI
	LEAQ	-8(SP), SI
	MOVL	$1, DX
	MOVL	$SYS_write, AX
	SYSCALL
	CMPQ	AX, $1
	JEQ	done
	MOVL	$1, handlerState_overflow(R12)(R13*4)

done:
	RET

own:
	CMPL	DI, $const_allThreadsSignal
	JNE	chain
	MOVL	$SYS_gettid, AX
	SYSCALL
	CMPL	AX, handlerState_receiver(R12)
	JEQ	chain
	MOVQ	handlerState_othersBlock(R12), AX
	ORQ	AX, UC_SIGMASK(DX)

chain:
	MOVQ	handlerState_runtimeHandler(R12), AX
	JMP	AX

// func handlerAddress() uintptr
TEXT ·handlerAddress(SB), NOSPLIT, $0-8
	LEAQ	handler<>(SB), AX
	MOVQ	AX, ret+0(FP)
	RET
